#include "gpu/segment.h"

#include "gpu/backend.h"

typedef struct prepared_segment {
    const tenon_node *const *nodes;
    uint32_t node_count;
    const uint32_t *claim_lengths; /* may be null */
    bool has_valid_length;
    uint64_t storage_version, queue_identity; /* of the last run */
    struct recording *recorded;
} prepared_segment;

/* Only the nodes of one claim are fused. */
static uint32_t add_next(program *p, const prepared_segment *segment, uint32_t first) {
    uint32_t end = first + 1;
    while (segment->claim_lengths && end < segment->node_count &&
           segment->claim_lengths[end] == 0) {
        end++;
    }
    return add_nodes(p, segment->nodes + first, end - first);
}

/* A profile has each node, or fused run, queued by itself. */
static tenon_status run_once(program *p, const prepared_segment *segment,
                             const tenon_launch *launch, tenon_error *error) {
    bool is_piecemeal = launch->submitted || manner_of(p->device).launches_early;
    for (uint32_t done = 0; done < segment->node_count;) {
        uint32_t taken = add_next(p, segment, done);
        done += taken;
        if (is_piecemeal || done == segment->node_count) {
            TRY(p->lacks_memory ? out_of_host_memory(error) : launch_steps(p, launch, error));
            p->count = 0;
        }
        if (launch->submitted) {
            launch->submitted(launch->submitted_user, taken);
        }
    }
    return TENON_OK;
}

static void forget_recording(struct gpu_device *device, prepared_segment *segment) {
    if (segment->recorded) {
        recording_destroy(device, segment->recorded);
        segment->recorded = NULL;
    }
}

static tenon_status record(program *p, prepared_segment *segment, tenon_error *error) {
    for (uint32_t done = 0; done < segment->node_count;) {
        done += add_next(p, segment, done);
    }
    tenon_status status = p->lacks_memory ? out_of_host_memory(error)
                                          : recording_create(p, &segment->recorded, error);
    if (status != TENON_OK) {
        forget_recording(p->device, segment);
    }
    return status;
}

static tenon_status run_entered(program *p, prepared_segment *segment, const tenon_launch *launch,
                                tenon_error *error) {
    bool is_repeat = segment->queue_identity == queue_identity(p->queue) &&
                     segment->storage_version == launch->storage_version;
    segment->queue_identity = queue_identity(p->queue);
    segment->storage_version = launch->storage_version;
    if (!is_repeat) {
        forget_recording(p->device, segment);
    }
    if (segment->has_valid_length) {
        TRY(queue_set_valid_length(p->queue, launch->valid_length, error));
    }
    if (!is_repeat || launch->submitted || !manner_of(p->device).records) {
        return run_once(p, segment, launch, error);
    }
    if (!segment->recorded) {
        TRY(record(p, segment, error));
    }
    return recording_launch(segment->recorded, launch, error);
}

static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    program p = {device, launch->queue, .workspace = launch->workspace};
    TRY(device_enter(device, error));
    tenon_status status = run_entered(&p, prepared, launch, error);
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
    tenon_segment full;
    tenon_read_sized(&full, sizeof full, given);
    *segment =
        (prepared_segment){full.nodes, full.node_count, full.claim_lengths,
                           .has_valid_length = reads_valid_length(full.nodes, full.node_count)};
    *prepared = segment;
    return TENON_OK;
}

static void release_segment(void *device, void *prepared) {
    if (device_enter(device, NULL) == TENON_OK) {
        forget_recording(device, prepared);
        device_leave(device, TENON_OK);
    }
    free(prepared);
}

const tenon_segment_table gpu_segment_table = {sizeof gpu_segment_table, prepare_segment,
                                               run_segment, release_segment};
