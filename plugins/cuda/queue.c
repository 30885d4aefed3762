#include "queue.h"

#include <stdatomic.h>
#include <stdlib.h>

static tenon_status create_events(const cuda_driver *driver, CUevent *events, size_t count,
                                  tenon_error *error) {
    for (size_t i = 0; i < count; i++) {
        TRY(CALL(driver, cuEventCreate(&events[i], CU_EVENT_DISABLE_TIMING), "create a queue",
                 error));
    }
    return TENON_OK;
}

static void destroy_events(const cuda_driver *driver, const CUevent *events, size_t count) {
    for (size_t i = 0; i < count && events[i]; i++) {
        driver->cuEventDestroy(events[i]);
    }
}

static tenon_status set_state(cuda_queue *queue, size_t field, uint32_t value, tenon_error *error) {
    return CALL(&queue->device->driver,
                cuMemsetD32Async(queue->state + field, value, 1, queue->stream), "queue work",
                error);
}

/* With unified addressing, which all these cards have, kernels take pinned memory's host address.
 */
static tenon_status start_queue(cuda_queue *queue, tenon_error *error) {
    const cuda_driver *driver = &queue->device->driver;
    void *failure;
    TRY(CALL(driver, cuStreamCreate(&queue->stream, CU_STREAM_NON_BLOCKING), "create a queue",
             error));
    TRY(CALL(driver, cuMemHostAlloc(&failure, sizeof *queue->failure, CU_MEMHOSTALLOC_DEVICEMAP),
             "create a queue", error));
    queue->failure = memset(failure, 0, sizeof *queue->failure);
    TRY(CALL(driver, cuMemAlloc(&queue->state, sizeof(queue_state)), "create a queue", error));
    TRY(CALL(driver, cuMemsetD8Async(queue->state, 0, sizeof(queue_state), queue->stream),
             "create a queue", error));
    TRY(create_events(driver, queue->slot_ends, COUNT(queue->slot_ends), error));
    return create_events(driver, queue->batch_ends, COUNT(queue->batch_ends), error);
}

tenon_status queue_create(cuda_device *device, cuda_queue **queue, tenon_error *error) {
    static atomic_uint_fast64_t made;
    cuda_queue *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        return out_of_host_memory(error);
    }
    *fresh = (cuda_queue){.device = device, .identity = ++made, .last_valid_length = -1};
    tenon_status status = start_queue(fresh, error);
    if (status == TENON_OK) {
        *queue = fresh;
    } else {
        queue_destroy(fresh);
    }
    return status;
}

void queue_destroy(cuda_queue *queue) {
    if (!queue) {
        return;
    }
    const cuda_driver *driver = &queue->device->driver;
    if (queue->stream) {
        queue_finish(queue, NULL);
        driver->cuStreamDestroy(queue->stream);
    }
    destroy_events(driver, queue->slot_ends, COUNT(queue->slot_ends));
    destroy_events(driver, queue->batch_ends, COUNT(queue->batch_ends));
    if (queue->state) {
        driver->cuMemFree(queue->state);
    }
    if (queue->failure) {
        driver->cuMemFreeHost(queue->failure);
    }
    if (queue->staging) {
        driver->cuMemFreeHost(queue->staging);
    }
    free(queue);
}

tenon_status queue_finish(cuda_queue *queue, tenon_error *error) {
    return CALL(&queue->device->driver, cuStreamSynchronize(queue->stream), "finish work", error);
}

tenon_status queue_wait(cuda_queue *queue, tenon_error *error) {
    TRY(queue_finish(queue, error));
    tenon_status status = (tenon_status)queue->failure->status;
    if (status != TENON_OK) {
        TRY(set_state(queue, offsetof(queue_state, has_failed), 0, error));
        describe_failure(error, status, queue->failure->node_name, NODE_NAME_BYTES);
        queue->failure->status = TENON_OK;
    }
    return status;
}

tenon_status queue_set_valid_length(cuda_queue *queue, int64_t length, tenon_error *error) {
    if (length != queue->last_valid_length) {
        TRY(set_state(queue, offsetof(queue_state, valid_length), (uint32_t)length, error));
        queue->last_valid_length = length;
    }
    return TENON_OK;
}

tenon_status queue_poll_abort(cuda_queue *queue, const tenon_launch *launch, tenon_error *error) {
    const cuda_driver *driver = &queue->device->driver;
    if (!launch->should_abort) {
        return TENON_OK;
    }
    TRY(CALL(driver, cuEventRecord(queue->batch_ends[queue->next_batch++ % 2], queue->stream),
             "queue work", error));
    TRY(CALL(driver, cuEventSynchronize(queue->batch_ends[queue->next_batch % 2]), "finish work",
             error));
    return launch->should_abort(launch->abort_user)
               ? TENON_FAIL(error, TENON_CANCELLED, "the run was cancelled")
               : TENON_OK;
}

/* The next slot of the staging memory, once its last copy has ended. */
static tenon_status take_slot(cuda_queue *queue, char **memory, CUevent *end, tenon_error *error) {
    const cuda_driver *driver = &queue->device->driver;
    if (!queue->staging) {
        void *pinned;
        TRY(CALL(driver, cuMemHostAlloc(&pinned, (size_t)STAGING_SLOTS * STAGING_BYTES, 0),
                 "pin host memory", error));
        queue->staging = pinned;
    }
    size_t slot = queue->next_slot++ % STAGING_SLOTS;
    *memory = queue->staging + slot * STAGING_BYTES;
    *end = queue->slot_ends[slot];
    return CALL(driver, cuEventSynchronize(*end), "finish work", error);
}

tenon_status queue_upload(cuda_queue *queue, CUdeviceptr to, const char *from, uint64_t bytes,
                          tenon_error *error) {
    const cuda_driver *driver = &queue->device->driver;
    for (uint64_t done = 0; done < bytes; done += STAGING_BYTES) {
        uint64_t count = MIN(bytes - done, STAGING_BYTES);
        char *slot;
        CUevent end;
        TRY(take_slot(queue, &slot, &end, error));
        memcpy(slot, from + done, count);
        TRY(CALL(driver, cuMemcpyHtoDAsync(to + done, slot, count, queue->stream),
                 "write to the card", error));
        TRY(CALL(driver, cuEventRecord(end, queue->stream), "write to the card", error));
    }
    return TENON_OK;
}

tenon_status queue_download(cuda_queue *queue, char *to, CUdeviceptr from, uint64_t bytes,
                            tenon_error *error) {
    for (uint64_t done = 0; done < bytes; done += STAGING_BYTES) {
        uint64_t count = MIN(bytes - done, STAGING_BYTES);
        char *slot;
        CUevent end;
        TRY(take_slot(queue, &slot, &end, error));
        TRY(CALL(&queue->device->driver, cuMemcpyDtoHAsync(slot, from + done, count, queue->stream),
                 "read from the card", error));
        TRY(queue_finish(queue, error));
        memcpy(to + done, slot, count);
    }
    return TENON_OK;
}

uint64_t queue_identity(const cuda_queue *queue) {
    return queue->identity;
}
