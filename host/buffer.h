/* Buffers and groups.
 *
 * A buffer is settled once a plan has brought it to its home. Runs hold its address from then on,
 * so its storage changes only under the exclusive storage lock. Until then no run can know it, and
 * the settling lock with the buffer's own is enough: a new buffer never waits for a run. */
#ifndef HOST_BUFFER_H
#define HOST_BUFFER_H

#include "context.h"
#include "hash.h"

#include <tenon/buffer.h>

struct tenon_group {
    _Atomic uint32_t references;
    tenon_context *context;
    uint64_t order;
    const struct device
        *device;              /* where its first buffers went, or null; under the settling lock */
    atomic_bool is_offloaded; /* it counts in the context's groups_offloaded */
    char name[];
};

struct tenon_buffer {
    struct link link; /* in its context's list; first, so a link is its buffer */
    _Atomic uint32_t references;
    tenon_context *context;
    tenon_buffer_config config;
    atomic_bool written; /* it may hold more than zeros */
    atomic_bool is_lost; /* with its device, and not written since */

    /* Storage. A home is chosen, and charged for, before the contents move there. */
    atomic_bool is_settled;
    pthread_rwlock_t lock; /* shared while the contents are accessed outside a run */
    struct space *_Atomic home;
    struct space *_Atomic space; /* stored after `memory` */
    void *memory;
    uint64_t stored_bytes;  /* of `memory` */
    uint64_t charged_bytes; /* to the home, apart from host memory that it owns */
    bool owns_memory;       /* else it is the caller's, or an import of the caller's */
    const struct device *packer;
    tenon_operand packed_as;
    bool stays_plain;         /* some plan cannot read it packed */
    _Atomic uint64_t version; /* changes with `memory`, its own or a settled copy's */

    /* A constant's copies are buffers too, with homes of their own. They are added under the
     * settling lock and freed under the exclusive one; one with no home is spare. Until a copy is
     * settled it has no memory, or the wrapped memory, and its primary's lock stands for its own.
     */
    tenon_buffer *primary; /* null unless it is a copy */
    tenon_buffer *_Atomic next_copy;
    _Atomic uint64_t barred; /* the devices that had no room for it, or refused its copy */

    atomic_bool has_identity;
    struct hash identity;

    char name[];
};

/* An operand from which tenon_host.identify can find a weight. */
struct traced_operand {
    tenon_operand operand;
    tenon_buffer *weight; /* null unless it is constant */
    uint64_t weight_offset;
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

/* Fails if its contents are lost. */
tenon_status buffer_check_whole(const tenon_buffer *buffer, tenon_error *error);

/* Whether host.offload lets a group, which may be null, have buffers in the space; and its count.
 */
bool group_may_offload(const tenon_group *group, const struct space *space);
void group_count_offload(tenon_group *group, const struct space *space);

/* copies.c */

/* Null if it has none there. */
tenon_buffer *buffer_copy_in(const tenon_buffer *buffer, const struct space *space);
/* Adds one that is yet to be settled. */
tenon_status buffer_add_copy(tenon_buffer *buffer, struct space *home, uint64_t bytes,
                             tenon_error *error);
/* Frees those that the devices work on; with UINT64_MAX, all. */
void buffer_drop_copies(tenon_buffer *buffer, uint64_t devices);

/* identity.c: false if it is no weight, or cannot be read. Needs the storage lock. */
bool weight_identity(const struct traced_operand *x, struct hash *identity);

/* residence.c. The first three change the storage, and change nothing if they fail. */

/* `bytes` is what it is expected to take there; on the host, 0 for memory that it has. */
void buffer_set_home(tenon_buffer *buffer, struct space *home, uint64_t bytes);
/* Moves the contents to the home, packed by `packer` as `weight` if that is not null and memory
 * allows, and otherwise plain. If a device is short of memory the host becomes the home, or a copy
 * is left with none. */
tenon_status buffer_settle(tenon_buffer *buffer, const struct device *packer,
                           const tenon_operand *weight, tenon_error *error);
/* Brings the plain contents to the host but keeps the home, so that its device can close. Contents
 * that cannot be read are lost. */
tenon_status buffer_evacuate(tenon_buffer *buffer, tenon_error *error);
/* Gives up the memory and the home's charge. */
void buffer_vacate(tenon_buffer *buffer);

/* packed.c */

/* TENON_PACKING_* for an input of a node that is in this buffer. */
uint32_t buffer_packing_use(const tenon_buffer *buffer, const struct device *device,
                            const tenon_node *node, uint32_t input);
uint64_t buffer_packed_bytes(const tenon_buffer *buffer, const struct device *packer,
                             const tenon_operand *weight);
/* Reads plain bytes, whether or not the buffer is packed. Needs the storage lock and the buffer's.
 */
tenon_status buffer_read_plain(const tenon_buffer *buffer, uint64_t offset, void *to,
                               uint64_t bytes, tenon_error *error);
/* Writes all its contents to new memory, packed unless `packer` is null. */
tenon_status buffer_write_out(const tenon_buffer *buffer, struct location to,
                              const struct device *packer, const tenon_operand *weight,
                              tenon_error *error);

#endif
