/* Running segments. The first run launches each kernel; a second one with the same storage records
 * graphs, which later runs only launch. */
#include "segment.h"

#include "batches.h"
#include "gpu/claims.h"
#include "ops/ops.h"
#include "prefetch.h"

#include <stdlib.h>

typedef struct prepared_segment {
    const tenon_node *const *nodes;
    uint32_t node_count;
    const uint32_t *claim_lengths;
    bool has_valid_length;
    uint64_t storage_version, queue_identity; /* of the last run */
    graph_list recorded;
} prepared_segment;

/* Each node, or fused run, is launched as soon as it is known, so that the card starts at once. */
static tenon_status run_once(program *p, const prepared_segment *segment,
                             const tenon_launch *launch, tenon_error *error) {
    for (uint32_t done = 0, taken; done < segment->node_count; done += taken, p->count = 0) {
        taken = add_nodes(p, segment->nodes + done,
                          rest_of_claim(segment->claim_lengths, done, segment->node_count));
        TRY(p->lacks_memory ? out_of_host_memory(error) : launch_steps(p, launch, error));
        if (launch->submitted) {
            launch->submitted(launch->submitted_user, taken);
        }
    }
    return TENON_OK;
}

static tenon_status record(program *p, prepared_segment *segment, tenon_error *error) {
    for (uint32_t done = 0; done < segment->node_count;) {
        done += add_nodes(p, segment->nodes + done,
                          rest_of_claim(segment->claim_lengths, done, segment->node_count));
    }
    plan_prefetches(p);
    tenon_status status =
        p->lacks_memory ? out_of_host_memory(error) : graphs_record(p, &segment->recorded, error);
    if (status != TENON_OK) {
        graphs_destroy(&p->device->driver, &segment->recorded);
    }
    return status;
}

static tenon_status run_in_context(program *p, prepared_segment *segment,
                                   const tenon_launch *launch, tenon_error *error) {
    bool is_repeat = segment->queue_identity == p->queue->identity &&
                     segment->storage_version == launch->storage_version;
    segment->queue_identity = p->queue->identity;
    segment->storage_version = launch->storage_version;
    if (!is_repeat) {
        graphs_destroy(&p->device->driver, &segment->recorded);
    }
    if (segment->has_valid_length) {
        TRY(queue_set_valid_length(launch->queue, launch->valid_length, error));
    }
    if (!is_repeat || launch->submitted || !p->device->tuned.graphs) {
        return run_once(p, segment, launch, error);
    }
    if (segment->recorded.count == 0) {
        TRY(record(p, segment, error));
    }
    return graphs_launch(&segment->recorded, launch, error);
}

static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    program p = {device, launch->queue, .workspace = launch->workspace};
    TRY(device_enter(device, error));
    tenon_status status = run_in_context(&p, prepared, launch, error);
    free(p.steps);
    return device_leave(device, status);
}

tenon_status run_node(void *device, const tenon_node *node, const tenon_launch *launch,
                      tenon_error *error) {
    prepared_segment segment = {&node, 1, .has_valid_length = reads_valid_length(&node, 1)};
    return run_segment(device, &segment, launch, error);
}

static tenon_status prepare_segment(void *device, const tenon_segment *given, tenon_bid *bid,
                                    void **prepared, tenon_error *error) {
    (void)device, (void)bid;
    prepared_segment *segment = malloc(sizeof *segment);
    if (!segment) {
        return out_of_host_memory(error);
    }
    *segment =
        (prepared_segment){given->nodes, given->node_count, claim_lengths_of(given),
                           .has_valid_length = reads_valid_length(given->nodes, given->node_count)};
    *prepared = segment;
    return TENON_OK;
}

static void release_segment(void *opened, void *prepared) {
    cuda_device *device = opened;
    prepared_segment *segment = prepared;
    if (device_enter(device, NULL) == TENON_OK) {
        graphs_destroy(&device->driver, &segment->recorded);
        device_leave(device, TENON_OK);
    }
    free(segment);
}

const tenon_segment_table cuda_segment_table = {sizeof cuda_segment_table, prepare_segment,
                                                run_segment, release_segment};
