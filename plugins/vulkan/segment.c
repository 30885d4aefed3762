/* Running segments. The first run uses the queue's command buffers; a second one with the same
 * storage records buffers of its own, which later runs only submit. */
#include "segment.h"

#include "gpu/claims.h"
#include "ops/ops.h"
#include "recording.h"

#include <stdlib.h>

typedef struct prepared_segment {
    const tenon_node *const *nodes;
    uint32_t node_count;
    const uint32_t *claim_lengths;
    bool has_valid_length;
    uint64_t storage_version, queue_identity; /* of the last run */

    VkCommandPool pool; /* null until it is recorded */
    VkCommandBuffer *batches;
    size_t batch_count;
    uint64_t last_serial;
} prepared_segment;

/* Lets the device run two batches ahead at most, or there would be nothing left to cancel. */
static tenon_status poll_abort(vulkan_queue *queue, const tenon_launch *launch,
                               tenon_error *error) {
    if (launch->should_abort) {
        TRY(device_wait(queue->device, queue->previous_serial, error));
        if (launch->should_abort(launch->abort_user)) {
            return TENON_FAIL(error, TENON_CANCELLED, "the run was cancelled");
        }
    }
    return TENON_OK;
}

static tenon_status status_of_program(const program *p, tenon_error *error) {
    return status_of(p->lacks_memory ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS, "record commands",
                     error);
}

static tenon_status submit_once(const program *p, const tenon_launch *launch, tenon_error *error) {
    TRY(status_of_program(p, error));
    for (program_cursor cursor = {0}; cursor.step < p->count;) {
        queue_slot *slot;
        TRY(poll_abort(launch->queue, launch, error));
        TRY(queue_begin(launch->queue, &slot, error));
        TRY(record_batch(launch->queue, slot->commands, p, &cursor, error));
        TRY(queue_end(launch->queue, slot, error));
    }
    return TENON_OK;
}

/* A profile has each node, or fused run, in a submission of its own. */
static tenon_status run_once(program *p, const prepared_segment *segment,
                             const tenon_launch *launch, tenon_error *error) {
    for (uint32_t done = 0; done < segment->node_count;) {
        uint32_t taken =
            add_nodes(p, segment->nodes + done,
                      rest_of_claim(segment->claim_lengths, done, segment->node_count));
        done += taken;
        if (launch->submitted || done == segment->node_count) {
            TRY(submit_once(p, launch, error));
            p->count = 0;
        }
        if (launch->submitted) {
            launch->submitted(launch->submitted_user, taken);
        }
    }
    return TENON_OK;
}

static void forget_recording(vulkan_device *device, prepared_segment *segment) {
    device_wait(device, segment->last_serial, NULL);
    vkDestroyCommandPool(device->logical, segment->pool, NULL);
    free(segment->batches);
    segment->pool = VK_NULL_HANDLE;
    segment->batches = NULL;
    segment->batch_count = segment->last_serial = 0;
}

static tenon_status record(program *p, prepared_segment *segment, const vulkan_queue *queue,
                           tenon_error *error) {
    for (uint32_t done = 0; done < segment->node_count;) {
        done += add_nodes(p, segment->nodes + done,
                          rest_of_claim(segment->claim_lengths, done, segment->node_count));
    }
    TRY(status_of_program(p, error));
    TRY(command_pool_create(p->device, 0, &segment->pool, error));
    for (program_cursor cursor = {0}; cursor.step < p->count; segment->batch_count++) {
        VkCommandBuffer *batches =
            reallocarray(segment->batches, segment->batch_count + 1, sizeof *batches);
        if (!batches) {
            return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "record commands", error);
        }
        segment->batches = batches;
        VkCommandBuffer *commands = &batches[segment->batch_count];
        TRY(commands_allocate(p->device, segment->pool, commands, error));
        TRY(commands_begin(*commands, 0, error));
        TRY(record_batch(queue, *commands, p, &cursor, error));
        TRY(commands_end(*commands, error));
    }
    return TENON_OK;
}

static tenon_status replay(prepared_segment *segment, const tenon_launch *launch,
                           tenon_error *error) {
    vulkan_queue *queue = launch->queue;
    /* A command buffer may be pending only once. */
    TRY(device_wait(queue->device, segment->last_serial, error));
    for (size_t i = 0; i < segment->batch_count; i++) {
        TRY(poll_abort(queue, launch, error));
        TRY(queue_submit(queue, segment->batches[i], error));
        segment->last_serial = queue->last_serial;
    }
    return TENON_OK;
}

static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    prepared_segment *segment = prepared;
    vulkan_queue *queue = launch->queue;
    bool is_repeat = segment->queue_identity == queue->identity &&
                     segment->storage_version == launch->storage_version;
    if (!is_repeat) {
        forget_recording(device, segment);
        segment->queue_identity = queue->identity;
        segment->storage_version = launch->storage_version;
    }
    if (segment->has_valid_length) {
        TRY(queue_set_valid_length(queue, launch->valid_length, error));
    }
    program p = {.device = device, .workspace = launch->workspace};
    if (!is_repeat || launch->submitted) {
        tenon_status status = run_once(&p, segment, launch, error);
        free(p.steps);
        return status;
    }
    if (!segment->pool) {
        tenon_status status = record(&p, segment, queue, error);
        free(p.steps);
        if (status != TENON_OK) {
            forget_recording(device, segment);
            return status;
        }
    }
    return replay(segment, launch, error);
}

static prepared_segment segment_of(const tenon_node *const *nodes, uint32_t count) {
    return (prepared_segment){nodes, count, .has_valid_length = reads_valid_length(nodes, count)};
}

tenon_status run_node(void *device, const tenon_node *node, const tenon_launch *launch,
                      tenon_error *error) {
    prepared_segment segment = segment_of(&node, 1);
    return run_segment(device, &segment, launch, error);
}

static tenon_status prepare_segment(void *device, const tenon_segment *nodes, tenon_bid *bid,
                                    void **prepared, tenon_error *error) {
    (void)device, (void)bid;
    prepared_segment *segment = malloc(sizeof *segment);
    if (!segment) {
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "prepare a segment", error);
    }
    *segment = segment_of(nodes->nodes, nodes->node_count);
    segment->claim_lengths = claim_lengths_of(nodes);
    *prepared = segment;
    return TENON_OK;
}

static void release_segment(void *device, void *prepared) {
    forget_recording(device, prepared);
    free(prepared);
}

const tenon_segment_table vulkan_segment_table = {sizeof vulkan_segment_table, prepare_segment,
                                                  run_segment, release_segment};
