/* Turning a program into command buffers, each short enough for any driver's watchdog. */
#include "program.h"
#include "queue.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* 100 ms on a device with an eighth of the nominal rates. */
static const double BATCH_NANOSECONDS = 100e6 / 8;

struct recording {
    VkCommandPool pool;
    VkCommandBuffer *batches;
    size_t count, capacity;
    uint64_t last_serial;
};

/* How much of a program has been recorded. It is done when `step` is the count. */
typedef struct program_cursor {
    size_t step;
    uint32_t workgroup;
} program_cursor;

/* A run of one step's workgroups. */
typedef struct piece {
    const step *step;
    uint32_t first, count;
} piece;

static uint32_t cut_batch(const program *p, program_cursor *cursor, piece pieces[BATCH_STEPS]) {
    /* A step is never cut so fine that cores would idle. */
    bool is_large = p->device->can.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    uint32_t fewest = is_large ? 128 : 8, count = 0;
    for (double time = 0; count < BATCH_STEPS && cursor->step < p->count; count++) {
        const step *s = &p->steps[cursor->step];
        double each = s->core.nanoseconds / s->workgroups;
        uint32_t left = s->workgroups - cursor->workgroup;
        if (count > 0 && time + left * each > BATCH_NANOSECONDS) {
            break;
        }
        uint32_t taken = (uint32_t)fmin(left, fmax(BATCH_NANOSECONDS / each, fewest));
        pieces[count] = (piece){s, cursor->workgroup, taken};
        time += taken * each;
        *cursor = taken == left ? (program_cursor){cursor->step + 1, 0}
                                : (program_cursor){cursor->step, cursor->workgroup + taken};
    }
    return count;
}

static tenon_status record_parameters(const vulkan_queue *queue, VkCommandBuffer commands,
                                      const piece *pieces, uint32_t count, tenon_error *error) {
    step_parameters *all = calloc(count + 1, sizeof *all);
    if (!all) {
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "record commands", error);
    }
    for (uint32_t i = 0; i < count; i++) {
        all[i] = pieces[i].step->parameters;
    }
    for (uint32_t done = 0, most = 65536 / sizeof *all; done < count; done += most) {
        vkCmdUpdateBuffer(commands, queue->parameters.handle, done * sizeof *all,
                          MIN(count - done, most) * sizeof *all, all + done);
    }
    free(all);
    commands_barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                     VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    return TENON_OK;
}

static tenon_status record_piece(const vulkan_queue *queue, VkCommandBuffer commands, piece own,
                                 uint32_t place, tenon_error *error) {
    vulkan_device *device = queue->device;
    VkPipelineLayout layout = device->pipelines.layout;
    VkPipeline pipeline;
    TRY(pipeline_for(device, &own.step->kernel, &pipeline, error));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
                            &queue->descriptors, 1, &(uint32_t){place * sizeof(step_parameters)});
    while (own.count > 0) {
        uint32_t count = MIN(own.count, device->can.workgroup_limit);
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof own.first,
                           &own.first);
        vkCmdDispatch(commands, count, 1, 1);
        own.first += count;
        own.count -= count;
    }
    return TENON_OK;
}

/* Records the next batch into begun commands, and moves the cursor past it. */
static tenon_status record_batch(const vulkan_queue *queue, VkCommandBuffer commands,
                                 const program *p, program_cursor *cursor, tenon_error *error) {
    piece pieces[BATCH_STEPS];
    uint32_t count = cut_batch(p, cursor, pieces);
    TRY(record_parameters(queue, commands, pieces, count, error));
    for (uint32_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && !pieces[end].step->needs_barrier;) {
            end++;
        }
        if (start > 0) {
            commands_barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
        }
        for (uint32_t i = start; i < end; i++) {
            uint32_t place = queue->device->can.reverses ? start + end - 1 - i : i;
            TRY(record_piece(queue, commands, pieces[place], place, error));
        }
    }
    return TENON_OK;
}

/* Lets the device run two batches ahead at most, or there would be nothing left to cancel. */
static tenon_status poll_abort(const tenon_launch *launch, tenon_error *error) {
    vulkan_queue *queue = launch->queue;
    if (launch->should_abort) {
        TRY(device_wait(queue->device, queue->previous_serial, error));
        if (launch->should_abort(launch->abort_user)) {
            return TENON_FAIL(error, TENON_CANCELLED, "the run was cancelled");
        }
    }
    return TENON_OK;
}

tenon_status launch_steps(program *p, const tenon_launch *launch, tenon_error *error) {
    for (program_cursor cursor = {0}; cursor.step < p->count;) {
        queue_slot *slot;
        TRY(poll_abort(launch, error));
        TRY(queue_begin(p->queue, &slot, error));
        TRY(record_batch(p->queue, slot->commands, p, &cursor, error));
        TRY(queue_end(p->queue, slot, error));
    }
    return TENON_OK;
}

tenon_status recording_create(program *p, struct recording **made, tenon_error *error) {
    struct recording *it = *made = calloc(1, sizeof *it);
    if (!it) {
        return out_of_host_memory(error);
    }
    TRY(command_pool_create(p->device, 0, &it->pool, error));
    for (program_cursor cursor = {0}; cursor.step < p->count; it->count++) {
        VkCommandBuffer *batches = grown(it->batches, it->count, &it->capacity, sizeof *batches);
        if (!batches) {
            return out_of_host_memory(error);
        }
        it->batches = batches;
        VkCommandBuffer *commands = &batches[it->count];
        TRY(commands_allocate(p->device, it->pool, commands, error));
        TRY(commands_begin(*commands, 0, error));
        TRY(record_batch(p->queue, *commands, p, &cursor, error));
        TRY(commands_end(*commands, error));
    }
    return TENON_OK;
}

tenon_status recording_launch(struct recording *it, const tenon_launch *launch,
                              tenon_error *error) {
    vulkan_queue *queue = launch->queue;
    /* A command buffer may be pending only once. */
    TRY(device_wait(queue->device, it->last_serial, error));
    for (size_t i = 0; i < it->count; i++) {
        TRY(poll_abort(launch, error));
        TRY(queue_submit(queue, it->batches[i], error));
        it->last_serial = queue->last_serial;
    }
    return TENON_OK;
}

void recording_destroy(vulkan_device *device, struct recording *it) {
    device_wait(device, it->last_serial, NULL);
    vkDestroyCommandPool(device->logical, it->pool, NULL);
    free(it->batches);
    free(it);
}
