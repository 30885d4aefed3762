/* Buffers and groups.
 *
 * A buffer is settled once a plan has brought it to its home. Runs hold its address from then on,
 * so its storage changes only under the exclusive storage lock. Until then no run can know it, and
 * the settling lock with the buffer's own is enough: a new buffer never waits for a run. */
#ifndef HOST_BUFFER_H
#define HOST_BUFFER_H

#include "context.h"

#include <tenon/buffer.h>

struct tenon_group {
    _Atomic uint32_t references;
    tenon_context *context;
    uint64_t order;
    const struct device
        *device;       /* where its first buffers went, or null; under the settling lock */
    bool is_offloaded; /* it counts in the context's groups_offloaded; likewise */
    char name[];
};

struct tenon_buffer {
    _Atomic uint32_t references;
    tenon_context *context;
    tenon_buffer_config config;
    atomic_bool written; /* it may hold more than zeros */

    /* Storage. A home is chosen, and charged for, before the contents move there. */
    atomic_bool is_settled;
    pthread_rwlock_t lock; /* shared while the contents are accessed outside a run */
    struct space *_Atomic home;
    struct space *_Atomic space; /* stored after `memory` */
    void *memory;
    bool owns_memory; /* else it is the caller's, or an import of the caller's */
    const struct device *packer;
    tenon_operand packed_as;
    bool stays_plain; /* some plan cannot read it packed */
    uint64_t version; /* changes with `memory` */

    char name[];
};

static inline bool buffer_is_constant(const tenon_buffer *buffer) {
    return buffer->config.flags & TENON_BUFFER_CONSTANT;
}

static inline struct location buffer_location(const tenon_buffer *buffer, uint64_t offset) {
    return (struct location){.space = buffer->space, .memory = buffer->memory, .offset = offset};
}

tenon_buffer *buffer_retain(tenon_buffer *buffer);
/* What is wrong with a tensor at this place, or null. */
const char *buffer_check_tensor(const tenon_buffer *buffer, uint64_t offset, uint64_t bytes,
                                uint32_t alignment);

/* residence.c. The first three change the storage, and change nothing if they fail. */

void buffer_set_home(tenon_buffer *buffer, struct space *home);
/* Moves the contents to the home, packed by `packer` as `weight` if that is not null and memory
 * allows, and otherwise plain. If a device is short of memory, the host becomes the home. */
tenon_status buffer_settle(tenon_buffer *buffer, const struct device *packer,
                           const tenon_operand *weight, tenon_error *error);
/* Gives up the memory and the home's charge. */
void buffer_vacate(tenon_buffer *buffer);
/* Reads plain bytes, whether or not the buffer is packed. Needs the storage lock and the buffer's.
 */
tenon_status buffer_read_plain(const tenon_buffer *buffer, uint64_t offset, void *to,
                               uint64_t bytes, tenon_error *error);

#endif
