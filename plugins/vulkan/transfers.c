/* The memory table. Bytes cross in pieces, through the staging memory of a queue's slots. */
#include "transfers.h"

#include "queue.h"

#include <sys/param.h>

/* One submission's worth for a fill or a copy. */
enum { DEVICE_PIECE_BYTES = 256 << 20 };

typedef struct place {
    VkBuffer buffer;
    uint64_t offset;
} place;

static place place_of(const tenon_address *address) {
    const allocation *piece = address->memory;
    return (place){piece->buffer, piece->offset + address->offset};
}

static place after(place start, uint64_t bytes) {
    return (place){start.buffer, start.offset + bytes};
}

static vulkan_queue *take_queue(vulkan_device *device, void *given) {
    if (given) {
        return given;
    }
    pthread_mutex_lock(&device->own_queue_lock);
    return device->own_queue;
}

static tenon_status leave_queue(vulkan_queue *queue, tenon_status status, tenon_error *error) {
    vulkan_device *device = queue->device;
    if (queue == device->own_queue) {
        status = status == TENON_OK ? device_wait(device, queue->last_serial, error) : status;
        pthread_mutex_unlock(&device->own_queue_lock);
    }
    return status;
}

static tenon_status begin_staged(vulkan_queue *queue, queue_slot **slot, tenon_error *error) {
    if (!queue->staging.handle) {
        TRY(buffer_create(queue->device, (uint64_t)QUEUE_SLOTS * STAGING_BYTES, ON_HOST,
                          &queue->staging, error));
    }
    return queue_begin(queue, slot, error);
}

static place staging_of(const vulkan_queue *queue, const queue_slot *slot) {
    return (place){queue->staging.handle, slot->staging_offset};
}

static tenon_status end_with_copy(vulkan_queue *queue, queue_slot *slot, place to, place from,
                                  uint64_t bytes, tenon_error *error) {
    vkCmdCopyBuffer(slot->commands, from.buffer, to.buffer, 1,
                    &(VkBufferCopy){from.offset, to.offset, bytes});
    return queue_end(queue, slot, error);
}

static tenon_status upload(vulkan_queue *queue, place to, const char *from, uint64_t bytes,
                           tenon_error *error) {
    for (uint64_t done = 0; done < bytes; done += STAGING_BYTES) {
        uint64_t count = MIN(bytes - done, STAGING_BYTES);
        queue_slot *slot;
        TRY(begin_staged(queue, &slot, error));
        memcpy((char *)queue->staging.mapped + slot->staging_offset, from + done, count);
        TRY(end_with_copy(queue, slot, after(to, done), staging_of(queue, slot), count, error));
    }
    return TENON_OK;
}

static tenon_status download(vulkan_queue *queue, char *to, place from, uint64_t bytes,
                             tenon_error *error) {
    for (uint64_t done = 0; done < bytes; done += STAGING_BYTES) {
        uint64_t count = MIN(bytes - done, STAGING_BYTES);
        queue_slot *slot;
        TRY(begin_staged(queue, &slot, error));
        TRY(end_with_copy(queue, slot, staging_of(queue, slot), after(from, done), count, error));
        TRY(device_wait(queue->device, slot->serial, error));
        memcpy(to + done, (char *)queue->staging.mapped + slot->staging_offset, count);
    }
    return TENON_OK;
}

/* Vulkan fills only whole words, so the ends are uploaded. */
static tenon_status spread(vulkan_queue *queue, place to, uint8_t value, uint64_t bytes,
                           tenon_error *error) {
    uint32_t word = value * 0x01010101u;
    uint64_t start = MIN(-to.offset % 4, bytes), end = start + (bytes - start) / 4 * 4;
    TRY(upload(queue, to, (const char *)&word, start, error));
    for (uint64_t done = start; done < end; done += DEVICE_PIECE_BYTES) {
        queue_slot *slot;
        TRY(queue_begin(queue, &slot, error));
        vkCmdFillBuffer(slot->commands, to.buffer, to.offset + done,
                        MIN(end - done, DEVICE_PIECE_BYTES), word);
        TRY(queue_end(queue, slot, error));
    }
    return upload(queue, after(to, end), (const char *)&word, bytes - end, error);
}

static tenon_status duplicate(vulkan_queue *queue, place to, place from, uint64_t bytes,
                              tenon_error *error) {
    for (uint64_t done = 0; done < bytes; done += DEVICE_PIECE_BYTES) {
        queue_slot *slot;
        TRY(queue_begin(queue, &slot, error));
        TRY(end_with_copy(queue, slot, after(to, done), after(from, done),
                          MIN(bytes - done, DEVICE_PIECE_BYTES), error));
    }
    return TENON_OK;
}

static tenon_status write_bytes(void *device, void *given, const tenon_address *to,
                                const void *from, uint64_t bytes, tenon_error *error) {
    vulkan_queue *queue = take_queue(device, given);
    return leave_queue(queue, upload(queue, place_of(to), from, bytes, error), error);
}

static tenon_status read_bytes(void *device, void *given, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    vulkan_queue *queue = take_queue(device, given);
    return leave_queue(queue, download(queue, to, place_of(from), bytes, error), error);
}

static tenon_status fill_bytes(void *device, void *given, const tenon_address *to, uint8_t value,
                               uint64_t bytes, tenon_error *error) {
    vulkan_queue *queue = take_queue(device, given);
    return leave_queue(queue, spread(queue, place_of(to), value, bytes, error), error);
}

static tenon_status copy_bytes(void *device, void *given, const tenon_address *to,
                               const tenon_address *from, uint64_t bytes, tenon_error *error) {
    vulkan_queue *queue = take_queue(device, given);
    return leave_queue(queue, duplicate(queue, place_of(to), place_of(from), bytes, error), error);
}

static tenon_status create_queue(void *device, void **queue, tenon_error *error) {
    vulkan_queue *fresh;
    TRY(queue_create(device, &fresh, error));
    *queue = fresh;
    return TENON_OK;
}

static void destroy_queue(void *device, void *queue) {
    (void)device;
    queue_destroy(queue);
}

static tenon_status wait_for_queue(void *device, void *queue, tenon_error *error) {
    (void)device;
    return queue_wait(queue, error);
}

const tenon_memory_table vulkan_memory_table = {.size = sizeof vulkan_memory_table,
                                                .allocate = memory_allocate,
                                                .release = memory_release,
                                                .create_queue = create_queue,
                                                .destroy_queue = destroy_queue,
                                                .wait = wait_for_queue,
                                                .write = write_bytes,
                                                .read = read_bytes,
                                                .fill = fill_bytes,
                                                .copy = copy_bytes};
