/* The layouts and numbers of ggml's backend interface that all its versions share, as far as the
 * adapter uses them. ggml installs no header for most of these. shim.h has the rest. */
#ifndef GGML_ADAPTER_GGML_H
#define GGML_ADAPTER_GGML_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GGML_PARAMETER_WORDS = 16, GGML_SOURCES = 10 };
enum { GGML_DONE = 0, GGML_ABORTED = 1, GGML_FAILED = -1, GGML_NO_MEMORY = -2 };
enum { GGML_DEVICE_CPU = 0, GGML_DEVICE_GPU = 1 };
enum { GGML_LOG_INFO = 2, GGML_LOG_WARNING = 3, GGML_LOG_ERROR = 4 };
enum { GGML_USAGE_WEIGHTS = 1, GGML_USAGE_COMPUTE = 2 };
enum { GGML_FLAG_OUTPUT = 2, GGML_FLAG_TRAINED = 4, GGML_FLAG_COMPUTE = 16 };

/* Of the adapter's registry, device, backends and buffers. */
#define ADAPTER_NAME "Tenon"

/* The name under which a registry gives void (ggml_backend *, int threads). */
#define GGML_SET_THREADS "ggml_backend_set_n_threads"

typedef void ggml_function(void);
typedef struct ggml_graph ggml_graph;
typedef struct ggml_context ggml_context;
typedef struct ggml_device ggml_device;
typedef struct ggml_registry ggml_registry;
typedef struct ggml_buffer_type ggml_buffer_type;
typedef struct ggml_buffer ggml_buffer;
typedef struct ggml_backend ggml_backend;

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

typedef struct ggml_event {
    ggml_device *device;
    void *context;
} ggml_event;

struct ggml_device {
    const char *(*name)(ggml_device *);
    const char *(*description)(ggml_device *);
    void (*memory)(ggml_device *, size_t *free_bytes, size_t *total_bytes);
    int (*type)(ggml_device *);
    void (*properties)(ggml_device *, void *properties);
    ggml_backend *(*start_backend)(ggml_device *, const char *parameters);
    ggml_buffer_type *(*buffer_type)(ggml_device *);
    ggml_buffer_type *(*host_buffer_type)(ggml_device *);
    ggml_buffer *(*wrap_memory)(ggml_device *, void *memory, size_t bytes, size_t largest_tensor);
    bool (*supports_op)(ggml_device *, const ggml_tensor *);
    bool (*supports_buffer_type)(ggml_device *, ggml_buffer_type *);
    ggml_function *absent_offload;
    ggml_event *(*new_event)(ggml_device *);
    void (*release_event)(ggml_device *, ggml_event *);
    void (*await_event)(ggml_device *, ggml_event *);
    ggml_registry *registry;
    void *context;
};

/* What follows a buffer's table. */
typedef struct ggml_buffer_state {
    ggml_buffer_type *type;
    void *context;
    size_t bytes;
    int usage;
} ggml_buffer_state;

/* What follows the table of a buffer type or of a backend. */
typedef struct ggml_owner {
    ggml_device *device;
    void *context;
} ggml_owner;

#endif
