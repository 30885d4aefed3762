/* The ggml that loaded the adapter: its functions, and its objects as its shim lays them out. */
#ifndef GGML_ADAPTER_LIBRARY_H
#define GGML_ADAPTER_LIBRARY_H

#include "shim.h"

#include <tenon/base.h>

typedef struct ggml_library {
    const shim *shim;
    bool has_compute_flag; /* then a node without GGML_FLAG_COMPUTE is skipped */

    void (*log)(int level, const char *format, ...);
    const char *(*version)(void);
    const char *(*op_name)(const ggml_tensor *); /* for UNARY and GLU, the function's */
    size_t (*tensor_bytes)(const ggml_tensor *);
    int (*node_count)(ggml_graph *);
    ggml_tensor **(*nodes)(ggml_graph *);
    ggml_function *buffer_init;
    ggml_buffer_type *(*host_buffer_type)(void);
    bool (*is_host)(ggml_buffer_type *);
    void *(*buffer_base)(ggml_buffer *);

    /* For running one node on ggml's own CPU backend. */
    ggml_backend *(*start_backend)(int device_type, const char *parameters);
    void (*release_backend)(ggml_backend *);
    int (*compute)(ggml_backend *, ggml_graph *);
    ggml_context *(*new_context)(ggml_context_config);
    void (*release_context)(ggml_context *);
    ggml_tensor *(*new_vector)(ggml_context *, int type, int64_t length);
    ggml_graph *(*new_graph)(ggml_context *, size_t capacity, bool has_gradients);
    void (*add_node)(ggml_graph *, ggml_tensor *);
} ggml_library;

/* Constant once library_open has succeeded. */
extern ggml_library ggml;

/* Finds ggml from an address in its code. Fails if no shim fits it, or another has been opened. */
tenon_status library_open(const void *address, tenon_error *error);

/* Writes a line to ggml's log. */
__attribute__((format(printf, 2, 3))) void library_log(int level, const char *format, ...);

/* These two start at `room`, which is zeroed. */
ggml_buffer_type *lay_out_buffer_type(object_room *room, const buffer_type_functions *functions,
                                      ggml_device *device);
ggml_backend *lay_out_backend(object_room *room, const backend_functions *functions,
                              ggml_device *device);
ggml_buffer *new_buffer(ggml_buffer_type *type, const buffer_functions *functions, void *context,
                        size_t bytes);
void write_properties(void *to, const device_properties *from);

/* These serve any backend's objects. */
buffer_functions functions_of(const ggml_buffer *buffer);
/* Leaves those that are null in `functions` as they are. */
void replace_functions(ggml_buffer *buffer, const buffer_functions *functions);
ggml_device *device_of(const ggml_backend *backend);
/* May be null, for the CPU. */
ggml_device *device_of_type(const ggml_buffer_type *type);

static inline const ggml_buffer_state *buffer_state(const ggml_buffer *buffer) {
    return (const void *)((ggml_function *const *)buffer + ggml.shim->buffer.count);
}

/* The tensor whose memory `x` is in. */
static inline const ggml_tensor *root_of(const ggml_tensor *x) {
    return x->view_of ? x->view_of : x;
}

static inline bool is_empty(const ggml_tensor *x) {
    return !x->shape[0] || !x->shape[1] || !x->shape[2] || !x->shape[3];
}

/* Whether its op only names memory. */
bool is_view(const ggml_tensor *node);
/* Whether the node does work: it is not a view, empty or switched off. */
bool is_computed(const ggml_tensor *node);

#endif
