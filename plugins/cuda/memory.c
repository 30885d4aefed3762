#include "memory.h"

#include "queue.h"

/* In whole words, which is how kernels read unaligned blocks. */
static tenon_status allocate(void *opened, uint64_t bytes, void **memory, tenon_error *error) {
    cuda_device *device = opened;
    CUdeviceptr pointer = 0;
    TRY(device_enter(device, error));
    TRY(device_leave(device, CALL(&device->driver,
                                  cuMemAlloc(&pointer, MAX(roundup(bytes, 4), MAX(bytes, 4))),
                                  "allocate a buffer", error)));
    *memory = as_pointer(pointer);
    return TENON_OK;
}

/* The context is the application's too, so only Tenon's own streams are waited for. */
static tenon_status finish_all_queues(cuda_device *device, tenon_error *error) {
    tenon_status status = TENON_OK;
    pthread_mutex_lock(&device->queues_lock);
    for (cuda_queue *queue = device->queues; queue && status == TENON_OK; queue = queue->next) {
        status = queue_finish(queue, error);
    }
    pthread_mutex_unlock(&device->queues_lock);
    return status;
}

static void release(void *opened, void *memory) {
    cuda_device *device = opened;
    if (device_enter(device, NULL) == TENON_OK) {
        finish_all_queues(device, NULL);
        device->driver.cuMemFree(on_card(memory, 0));
        device_leave(device, TENON_OK);
    }
}

static tenon_status create_queue(void *opened, void **queue, tenon_error *error) {
    cuda_device *device = opened;
    cuda_queue *fresh = NULL;
    TRY(device_enter(device, error));
    TRY(device_leave(device, queue_create(device, &fresh, error)));
    pthread_mutex_lock(&device->queues_lock);
    fresh->next = device->queues;
    *queue = device->queues = fresh;
    pthread_mutex_unlock(&device->queues_lock);
    return TENON_OK;
}

/* It stays in the list until its work has ended, since that may use memory that is being freed. */
static void destroy_queue(void *opened, void *given) {
    cuda_device *device = opened;
    cuda_queue *queue = given, **link = &device->queues;
    bool has_entered = device_enter(device, NULL) == TENON_OK;
    if (has_entered) {
        queue_finish(queue, NULL);
    }
    pthread_mutex_lock(&device->queues_lock);
    while (*link != queue) {
        link = &(*link)->next;
    }
    *link = queue->next;
    pthread_mutex_unlock(&device->queues_lock);
    if (has_entered) {
        queue_destroy(queue);
        device_leave(device, TENON_OK);
    }
}

static tenon_status wait_for_queue(void *device, void *queue, tenon_error *error) {
    TRY(device_enter(device, error));
    return device_leave(device, queue_wait(queue, error));
}

/* Enters the context. Without a queue, takes the device's own, after the work of all the others. */
static tenon_status begin_transfer(cuda_device *device, cuda_queue **queue, tenon_error *error) {
    TRY(device_enter(device, error));
    if (!*queue) {
        tenon_status status = finish_all_queues(device, error);
        if (status != TENON_OK) {
            return device_leave(device, status);
        }
        pthread_mutex_lock(&device->own_queue_lock);
        *queue = device->own_queue;
    }
    return TENON_OK;
}

static tenon_status end_transfer(cuda_queue *queue, tenon_status status, tenon_error *error) {
    cuda_device *device = queue->device;
    if (queue == device->own_queue) {
        tenon_status finished = queue_finish(queue, status == TENON_OK ? error : NULL);
        status = status == TENON_OK ? finished : status;
        pthread_mutex_unlock(&device->own_queue_lock);
    }
    return device_leave(device, status);
}

static tenon_status write_bytes(void *device, void *given, const tenon_address *to,
                                const void *from, uint64_t bytes, tenon_error *error) {
    cuda_queue *queue = given;
    TRY(begin_transfer(device, &queue, error));
    return end_transfer(queue, queue_upload(queue, pointer_to(to), from, bytes, error), error);
}

static tenon_status read_bytes(void *device, void *given, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    cuda_queue *queue = given;
    TRY(begin_transfer(device, &queue, error));
    return end_transfer(queue, queue_download(queue, to, pointer_to(from), bytes, error), error);
}

static tenon_status fill_bytes(void *device, void *given, const tenon_address *to, uint8_t value,
                               uint64_t bytes, tenon_error *error) {
    cuda_queue *queue = given;
    TRY(begin_transfer(device, &queue, error));
    return end_transfer(queue,
                        CALL(&queue->device->driver,
                             cuMemsetD8Async(pointer_to(to), value, bytes, queue->stream),
                             "fill a buffer", error),
                        error);
}

static tenon_status copy_bytes(void *device, void *given, const tenon_address *to,
                               const tenon_address *from, uint64_t bytes, tenon_error *error) {
    cuda_queue *queue = given;
    TRY(begin_transfer(device, &queue, error));
    return end_transfer(
        queue,
        CALL(&queue->device->driver,
             cuMemcpyDtoDAsync(pointer_to(to), pointer_to(from), bytes, queue->stream),
             "copy a buffer", error),
        error);
}

static tenon_status copy_from_peer(void *opened, void *given, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error) {
    cuda_queue *queue = given;
    TRY(begin_transfer(opened, &queue, error));
    tenon_status status = queue_copy_from_peer(queue, to, peer, from, bytes, error);
    return end_transfer(queue, status == TENON_OK ? queue_finish(queue, error) : status, error);
}

const tenon_memory_table cuda_memory_table = {.size = sizeof cuda_memory_table,
                                              .allocate = allocate,
                                              .release = release,
                                              .create_queue = create_queue,
                                              .destroy_queue = destroy_queue,
                                              .wait = wait_for_queue,
                                              .write = write_bytes,
                                              .read = read_bytes,
                                              .fill = fill_bytes,
                                              .copy = copy_bytes,
                                              .copy_from_peer = copy_from_peer};
