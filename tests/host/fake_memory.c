/* The memory table of the fake plugins. A handle is not the address of the bytes. */
#include "fake.h"

#include <check.h>
#include <stdlib.h>
#include <tenon/plugin_memory.h>

struct block {
    const struct fake_device *device;
    uint64_t bytes;
    char *contents;
    bool is_import;
};

void fake_require(bool condition, const char *promise) {
    if (!condition) {
        ck_abort_msg("the host broke a promise: %s", promise);
    }
}

char *fake_resolve(const struct fake_device *device, void *memory, uint64_t offset,
                   uint64_t bytes) {
    const struct block *block = memory;
    fake_require(block && block->device == device, "memory is the device's own");
    fake_require(offset + bytes <= block->bytes, "a range lies in its allocation");
    return block->contents + offset;
}

static char *range(void *device, const tenon_address *at, uint64_t bytes) {
    fake_require(bytes > 0, "no copy is empty");
    return fake_resolve(device, at->memory, at->offset, bytes);
}

static tenon_status allocate(void *handle, uint64_t bytes, void **memory, tenon_error *error) {
    struct fake_device *device = handle;
    uint64_t limit = device->fake->true_memory_bytes;
    uint64_t largest = device->fake->traits.largest_buffer;
    fake_require(!largest || bytes <= largest, "no buffer passes the largest");
    bool fits = !limit || device->bytes_held + bytes <= limit;
    struct block *block = fits ? malloc(sizeof *block + bytes) : NULL;
    if (!block) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "the card is full");
    }
    *block = (struct block){device, bytes, memset(block + 1, 0x4b, bytes), false};
    device->bytes_held += bytes;
    device->fake->held++;
    *memory = block;
    return TENON_OK;
}

static void *import(void *handle, const void *address, uint64_t bytes) {
    struct fake_device *device = handle;
    struct block *block = device->fake->imports ? malloc(sizeof *block) : NULL;
    if (block) {
        *block = (struct block){device, bytes, (char *)address, true};
        device->fake->held++;
    }
    return block;
}

static void release(void *handle, void *memory) {
    struct fake_device *device = handle;
    struct block *block = memory;
    device->bytes_held -= block->is_import ? 0 : block->bytes;
    device->fake->held--;
    free(block);
}

static tenon_status create_queue(void *device, void **queue, tenon_error *error) {
    *queue = calloc(1, sizeof(struct fake_queue));
    ((struct fake_device *)device)->fake->held += *queue != NULL;
    return *queue ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "no memory for a queue");
}

static void destroy_queue(void *device, void *queue) {
    ((struct fake_device *)device)->fake->held--;
    free(queue);
}

static tenon_status wait_for(void *device, void *handle, tenon_error *error) {
    if (((struct fake_device *)device)->fake->is_lost) {
        return TENON_FAIL(error, TENON_DEVICE_FAILED, "the card is lost");
    }
    struct fake_queue *queue = handle;
    tenon_status status = queue->status;
    queue->status = TENON_OK;
    return status ? TENON_FAIL(error, status, "%s", queue->error.message) : TENON_OK;
}

static tenon_status write_bytes(void *device, void *queue, const tenon_address *to,
                                const void *from, uint64_t bytes, tenon_error *error) {
    (void)queue, (void)error;
    memcpy(range(device, to, bytes), from, bytes);
    return TENON_OK;
}

static tenon_status read_bytes(void *device, void *queue, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    (void)queue;
    if (((struct fake_device *)device)->fake->is_lost) {
        return TENON_FAIL(error, TENON_DEVICE_FAILED, "the card is lost");
    }
    memcpy(to, range(device, from, bytes), bytes);
    return TENON_OK;
}

static tenon_status fill(void *device, void *queue, const tenon_address *to, uint8_t value,
                         uint64_t bytes, tenon_error *error) {
    (void)queue, (void)error;
    memset(range(device, to, bytes), value, bytes);
    return TENON_OK;
}

static tenon_status copy(void *device, void *queue, const tenon_address *to,
                         const tenon_address *from, uint64_t bytes, tenon_error *error) {
    fake_require(to->memory != from->memory || to->offset + bytes <= from->offset ||
                     from->offset + bytes <= to->offset,
                 "the ranges of a copy do not overlap");
    return write_bytes(device, queue, to, range(device, from, bytes), bytes, error);
}

static tenon_status copy_from_peer(void *device, void *queue, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error) {
    struct fake *fake = ((struct fake_device *)device)->fake;
    fake_require(((struct fake_device *)peer)->fake == fake, "a peer is of the same plugin");
    if (!fake->has_peers) {
        return TENON_UNSUPPORTED;
    }
    fake->peer_copies++;
    return write_bytes(device, queue, to, range(peer, from, bytes), bytes, error);
}

static const void *host_address(void *handle, void *memory) {
    const struct fake_device *device = handle;
    return device->fake->is_visible ? fake_resolve(device, memory, 0, 0) : NULL;
}

const void *fake_memory_table(const struct fake *fake) {
    static const tenon_memory_table table = {
        sizeof table, allocate, release, create_queue,   destroy_queue, wait_for, write_bytes,
        read_bytes,   fill,     copy,    copy_from_peer, host_address,  import};
    return fake->traits.memory_bytes ? &table : NULL;
}
