/* The optional table of a device that has its own memory and runs work from queues. */
#ifndef TENON_PLUGIN_MEMORY_H
#define TENON_PLUGIN_MEMORY_H

#include <tenon/plugin.h>

#define TENON_EXTENSION_MEMORY "tenon.memory"

/* A place in device memory. */
typedef struct tenon_address {
    uint32_t size;
    void *memory;
    uint64_t offset;
} tenon_address;

/* A queue belongs to one stream and runs its work in order; different queues are used from
 * different threads at once. With a null queue, a call follows all work already queued on the
 * device and is complete when it returns. `bytes` is never 0, and has no alignment. */
typedef struct tenon_memory_table {
    uint32_t size;

    /* The contents are unspecified. The handle is not null. */
    tenon_status (*allocate)(void *device, uint64_t bytes, void **memory, tenon_error *error);
    /* Queued work may still use the memory: wait for it, or defer. */
    void (*release)(void *device, void *memory);

    /* The queue is not null. */
    tenon_status (*create_queue)(void *device, void **queue, tenon_error *error);
    void (*destroy_queue)(void *device, void *queue);
    /* Finishes the queue's work and reports, once, its first failure, naming the node. It follows
     * every queued `read`, so make it cheap on an idle queue. */
    tenon_status (*wait)(void *device, void *queue, tenon_error *error);

    /* `from` may be reused as soon as this returns. */
    tenon_status (*write)(void *device, void *queue, const tenon_address *to, const void *from,
                          uint64_t bytes, tenon_error *error);
    /* `to` is filled when this returns. */
    tenon_status (*read)(void *device, void *queue, void *to, const tenon_address *from,
                         uint64_t bytes, tenon_error *error);
    tenon_status (*fill)(void *device, void *queue, const tenon_address *to, uint8_t value,
                         uint64_t bytes, tenon_error *error);
    /* The ranges do not overlap. */
    tenon_status (*copy)(void *device, void *queue, const tenon_address *to,
                         const tenon_address *from, uint64_t bytes, tenon_error *error);

    /* Each of the rest may be null. */

    /* As `copy`, from another device of this plugin whose work on `from` is finished, and complete
     * on return. TENON_UNSUPPORTED sends the bytes through the host instead. */
    tenon_status (*copy_from_peer)(void *device, void *queue, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error);
    /* The host address of `memory` if the CPU reads it well, else null. The host reads through it
     * only after `wait`. */
    const void *(*host_address)(void *device, void *memory);
    /* A handle for reading constant host memory where it is, or null to have it copied. `release`
     * ends the import. */
    void *(*import)(void *device, const void *address, uint64_t bytes);
} tenon_memory_table;

#endif
