/* Buffers: memory that lasts from run to run. A buffer starts in host memory and gets its home
 * when a graph first uses it. It leaves that only for the host, if the device runs short of memory
 * or refuses its nodes. A constant may also have copies on other devices.
 * Any thread may call these functions, but not on bytes that an unfinished run writes, nor to
 * change bytes that one reads. */
#ifndef TENON_BUFFER_H
#define TENON_BUFFER_H

#include <tenon/context.h>

typedef struct tenon_buffer tenon_buffer;

/* Buffers that should share a home, such as one layer's weights and cache. Groups fill the
 * fastest capable device in the order of their creation, and then spill to the next. */
typedef struct tenon_group tenon_group;

TENON_API tenon_status tenon_group_create(tenon_context *context, const char *name,
                                          tenon_group **group, tenon_error *error);
/* Accepts null. Buffers in the group keep it alive. */
TENON_API void tenon_group_destroy(tenon_group *group);

enum {
    /* No node writes it, so it may be packed. */
    TENON_BUFFER_CONSTANT = 1
};

typedef struct tenon_buffer_config {
    uint32_t size;
    uint32_t flags;
    uint64_t bytes;
    const char *name;   /* for messages; copied; may be null */
    tenon_group *group; /* may be null */
    /* Null allocates zeroed memory. Otherwise the buffer wraps the caller's, which must last as
     * long as the buffer and overlap no other writable buffer. Writable memory is used where it
     * is, so its home is the host. Constant memory is never written, not even by
     * tenon_buffer_write, and may be copied. */
    void *memory;
    /* May be null. Called with ranges of constant wrapped memory that Tenon has copied, so that
     * their owner can drop the pages. They must stay readable, as a mapped file's do: if a copy
     * fails midway the buffer goes on using them. It must not call Tenon. */
    void (*copied)(void *user, const void *memory, uint64_t bytes);
    void *copied_user;
} tenon_buffer_config;

TENON_API tenon_status tenon_buffer_create(tenon_context *context,
                                           const tenon_buffer_config *config, tenon_buffer **buffer,
                                           tenon_error *error);
/* Accepts null. Graphs and plans that use the buffer keep it alive. */
TENON_API void tenon_buffer_destroy(tenon_buffer *buffer);
TENON_API uint64_t tenon_buffer_bytes(const tenon_buffer *buffer);
/* The name of the device that holds it, "host", or null while it has no home. The context owns
 * the string. */
TENON_API const char *tenon_buffer_home(const tenon_buffer *buffer);

/* These are complete when they return, and always see the plain, unpacked bytes. A range past the
 * end is TENON_OUT_OF_RANGE. The ranges of a copy may overlap. After a device's failure the range
 * that was being written is unspecified. */
TENON_API tenon_status tenon_buffer_write(tenon_buffer *buffer, uint64_t offset, const void *from,
                                          uint64_t bytes, tenon_error *error);
TENON_API tenon_status tenon_buffer_read(tenon_buffer *buffer, uint64_t offset, void *to,
                                         uint64_t bytes, tenon_error *error);
TENON_API tenon_status tenon_buffer_fill(tenon_buffer *buffer, uint64_t offset, uint8_t value,
                                         uint64_t bytes, tenon_error *error);
TENON_API tenon_status tenon_buffer_copy(tenon_buffer *to, uint64_t to_offset, tenon_buffer *from,
                                         uint64_t from_offset, uint64_t bytes, tenon_error *error);

#endif
