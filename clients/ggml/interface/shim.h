/* What differs between the versions of ggml's backend interface: where each function is in its
 * table, and a device's properties. The adapter is written to the structs here, and a shim lays
 * them out for one version. */
#ifndef GGML_ADAPTER_SHIM_H
#define GGML_ADAPTER_SHIM_H

#include "ggml.h"

typedef struct buffer_type_functions {
    const char *(*name)(ggml_buffer_type *);
    ggml_buffer *(*allocate)(ggml_buffer_type *, size_t bytes);
    size_t (*alignment)(ggml_buffer_type *);
} buffer_type_functions;

typedef struct buffer_functions {
    void (*release)(ggml_buffer *);
    void *(*base)(ggml_buffer *);
    int (*place)(ggml_buffer *, ggml_tensor *); /* is told of each tensor that is put there */
    void (*fill)(ggml_buffer *, ggml_tensor *, uint8_t value, size_t offset, size_t bytes);
    void (*write)(ggml_buffer *, ggml_tensor *, const void *from, size_t offset, size_t bytes);
    void (*read)(ggml_buffer *, const ggml_tensor *, void *to, size_t offset, size_t bytes);
    bool (*copy)(ggml_buffer *, const ggml_tensor *from, ggml_tensor *to);
    void (*clear)(ggml_buffer *, uint8_t value);
} buffer_functions;

typedef struct backend_functions {
    const uint8_t (*identity)[16];
    const char *(*name)(ggml_backend *);
    void (*release)(ggml_backend *);
    void (*write)(ggml_backend *, ggml_tensor *, const void *from, size_t offset, size_t bytes);
    void (*read)(ggml_backend *, const ggml_tensor *, void *to, size_t offset, size_t bytes);
    bool (*copy)(ggml_backend *writer, ggml_backend *, const ggml_tensor *from, ggml_tensor *to);
    void (*finish)(ggml_backend *);
    int (*compute)(ggml_backend *, ggml_graph *);
    void (*record_event)(ggml_backend *, ggml_event *);
    void (*follow_event)(ggml_backend *, ggml_event *);
} backend_functions;

/* As the second version has them, and the third. */
typedef struct device_properties {
    const char *name, *description;
    size_t memory_free, memory_total;
    int type;
    const char *bus_address;
    bool is_asynchronous, has_host_buffers, wraps_memory, has_events;
    bool loads_from_mapped_files; /* padding before ggml 0.20 */
} device_properties;

/* For each pointer in one of ggml's tables, the offset of its field in a struct above, or NO_SLOT
 * for an optional function that is left null. */
typedef struct table_layout {
    const int *slots;
    size_t count;
} table_layout;

enum { NO_SLOT = -1, MOST_SLOTS = 20 };

#define TYPE_SLOT(field) offsetof(buffer_type_functions, field)
#define BUFFER_SLOT(field) offsetof(buffer_functions, field)
#define BACKEND_SLOT(field) offsetof(backend_functions, field)
#define TABLE_LAYOUT(slots)                                                                        \
    { slots, sizeof(slots) / sizeof *(slots) }

/* Room for a buffer type or a backend of any version. */
typedef struct object_room {
    ggml_function *slots[MOST_SLOTS];
    ggml_owner owner;
} object_room;

typedef struct shim {
    int version; /* which ggml's loader demands */
    /* ggml changes its tables without a new number, so it is known by a symbol that it exports, and
     * by one that came with the next change. That one may be null. */
    const char *has, *lacks;
    bool skips_experts; /* an id of -1 is no error */
    table_layout buffer_type, buffer, backend;
    /* Calls ggml_backend_buffer_init, which takes the table by value, with one of null functions.
     */
    ggml_buffer *(*new_buffer)(ggml_function *init, ggml_buffer_type *, void *context,
                               size_t bytes);
    void (*write_properties)(void *to, const device_properties *from); /* null to copy them */
} shim;

/* Defines a shim's new_buffer. */
#define NEW_BUFFER(name, slots)                                                                    \
    static ggml_buffer *name(ggml_function *init, ggml_buffer_type *type, void *context,           \
                             size_t bytes) {                                                       \
        struct table {                                                                             \
            ggml_function *functions[sizeof(slots) / sizeof *(slots)];                             \
        } empty = {{0}};                                                                           \
        typedef ggml_buffer *creator(ggml_buffer_type *, struct table, void *, size_t);            \
        return ((creator *)init)(type, empty, context, bytes);                                     \
    }

extern const shim shim_1, shim_2, shim_2_strided, shim_3;

#endif
