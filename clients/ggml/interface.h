/* The layouts and numbers of ggml's backend interface, as far as the adapter uses them. ggml
 * installs no header for most of these. A slot named `absent` is an optional function left null. */
#ifndef GGML_ADAPTER_INTERFACE_H
#define GGML_ADAPTER_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GGML_INTERFACE_VERSION = 2, GGML_PARAMETER_WORDS = 16, GGML_SOURCES = 10 };
enum { GGML_DONE = 0, GGML_ABORTED = 1, GGML_FAILED = -1, GGML_NO_MEMORY = -2 };
enum { GGML_DEVICE_CPU = 0, GGML_DEVICE_GPU = 1 };
enum { GGML_LOG_INFO = 2, GGML_LOG_WARNING = 3, GGML_LOG_ERROR = 4 };
enum { GGML_USAGE_COMPUTE = 2 };
enum { GGML_FLAG_OUTPUT = 2, GGML_FLAG_COMPUTE = 16 };

/* The name under which a registry gives void (ggml_backend *, int threads). */
#define GGML_SET_THREADS "ggml_backend_set_n_threads"

typedef void ggml_function(void);
typedef struct ggml_graph ggml_graph;
typedef struct ggml_context ggml_context;
typedef struct ggml_device ggml_device;
typedef struct ggml_registry ggml_registry;
typedef struct ggml_buffer_type ggml_buffer_type;
typedef union ggml_buffer ggml_buffer;
typedef union ggml_backend ggml_backend;

/* Only its start: programs choose the length of the name. Type numbers are GGUF's, as Tenon's are;
 * op numbers change between releases. */
typedef struct ggml_tensor {
    int32_t type;
    ggml_buffer *buffer;
    int64_t shape[4];
    size_t strides[4];
    int32_t op;
    int32_t words[GGML_PARAMETER_WORDS];
    int32_t flags;
    struct ggml_tensor *sources[GGML_SOURCES];
    struct ggml_tensor *view_of; /* never itself a view */
    size_t view_offset;
    void *data;
    char name[64];
} ggml_tensor;

typedef struct ggml_context_config {
    size_t bytes;
    void *memory;
    bool has_no_data;
} ggml_context_config;

struct ggml_registry {
    int interface_version;
    const char *(*name)(ggml_registry *);
    size_t (*device_count)(ggml_registry *);
    ggml_device *(*device)(ggml_registry *, size_t index);
    ggml_function *(*function)(ggml_registry *, const char *name);
    void *context;
};

typedef struct ggml_device_properties {
    const char *name, *description;
    size_t memory_free, memory_total;
    int type;
    const char *bus_address;
    bool is_asynchronous, has_pinned_memory, wraps_memory, has_events;
    bool loads_from_mapped_files; /* padding before 0.20 */
} ggml_device_properties;

struct ggml_device {
    const char *(*name)(ggml_device *);
    const char *(*description)(ggml_device *);
    void (*memory)(ggml_device *, size_t *free_bytes, size_t *total_bytes);
    int (*type)(ggml_device *);
    void (*properties)(ggml_device *, ggml_device_properties *);
    ggml_backend *(*start_backend)(ggml_device *, const char *parameters);
    ggml_buffer_type *(*buffer_type)(ggml_device *);
    ggml_function *absent_host_buffers[2];
    bool (*supports_op)(ggml_device *, const ggml_tensor *);
    bool (*supports_buffer_type)(ggml_device *, ggml_buffer_type *);
    ggml_function *absent_offload_and_events[4];
    ggml_registry *registry;
    void *context;
};

struct ggml_buffer_type {
    const char *(*name)(ggml_buffer_type *);
    ggml_buffer *(*allocate)(ggml_buffer_type *, size_t bytes);
    size_t (*alignment)(ggml_buffer_type *);
    ggml_function *absent_sizes_and_is_host[3];
    ggml_device *device;
    void *context;
};

/* Two slots for strided copies were inserted in the middle of the two tables below. The tables
 * are `narrow` without them and `wide` with them. */

typedef struct ggml_buffer_head {
    void (*release)(ggml_buffer *);
    void *(*base)(ggml_buffer *);
    ggml_function *absent_init_tensor;
    void (*fill)(ggml_buffer *, ggml_tensor *, uint8_t value, size_t offset, size_t bytes);
    void (*write)(ggml_buffer *, ggml_tensor *, const void *from, size_t offset, size_t bytes);
    void (*read)(ggml_buffer *, const ggml_tensor *, void *to, size_t offset, size_t bytes);
} ggml_buffer_head;

typedef struct ggml_buffer_tail {
    ggml_function *absent_copy;
    void (*clear)(ggml_buffer *, uint8_t value);
    ggml_function *absent_reset;
} ggml_buffer_tail;

typedef struct ggml_narrow_buffer_table {
    ggml_buffer_head head;
    ggml_buffer_tail tail;
} ggml_narrow_buffer_table;

typedef struct ggml_wide_buffer_table {
    ggml_buffer_head head;
    ggml_function *absent_strided[2];
    ggml_buffer_tail tail;
} ggml_wide_buffer_table;

typedef struct ggml_buffer_state {
    ggml_buffer_type *type;
    void *context;
    size_t bytes;
    int usage;
} ggml_buffer_state;

union ggml_buffer {
    struct {
        ggml_narrow_buffer_table table;
        ggml_buffer_state state;
    } narrow;
    struct {
        ggml_wide_buffer_table table;
        ggml_buffer_state state;
    } wide;
};

typedef struct ggml_backend_head {
    const uint8_t (*identity)[16];
    const char *(*name)(ggml_backend *);
    void (*release)(ggml_backend *);
} ggml_backend_head;

typedef struct ggml_backend_tail {
    ggml_function *absent_transfers_and_plans[8];
    int (*compute)(ggml_backend *, ggml_graph *);
    ggml_function *absent_events_and_optimize[3];
    ggml_device *device;
    void *context;
} ggml_backend_tail;

union ggml_backend {
    struct {
        ggml_backend_head head;
        ggml_backend_tail tail;
    } narrow;
    struct {
        ggml_backend_head head;
        ggml_function *absent_strided[2];
        ggml_backend_tail tail;
    } wide;
};

#endif
