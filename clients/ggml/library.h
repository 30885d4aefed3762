/* The ggml that loaded the adapter: its functions, and which variant of the interface it has. */
#ifndef GGML_ADAPTER_LIBRARY_H
#define GGML_ADAPTER_LIBRARY_H

#include "interface.h"

typedef struct ggml_library {
    bool has_wide_tables;
    bool has_compute_flag; /* then a node without GGML_FLAG_COMPUTE is skipped */

    void (*log)(int level, const char *format, ...);
    const char *(*version)(void);
    const char *(*op_name)(const ggml_tensor *); /* for UNARY and GLU, the function's */
    size_t (*tensor_bytes)(const ggml_tensor *);
    int (*node_count)(ggml_graph *);
    ggml_tensor **(*nodes)(ggml_graph *);
    union {
        ggml_buffer *(*narrow)(ggml_buffer_type *, ggml_narrow_buffer_table, void *, size_t);
        ggml_buffer *(*wide)(ggml_buffer_type *, ggml_wide_buffer_table, void *, size_t);
    } new_buffer;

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

/* Finds ggml from an address in its code. If it is not one that the adapter knows, logs why and
 * returns false. */
bool library_open(const void *address);

/* Writes a line to ggml's log. */
__attribute__((format(printf, 2, 3))) void library_log(int level, const char *format, ...);

static inline const ggml_buffer_state *buffer_state(const ggml_buffer *buffer) {
    return ggml.has_wide_tables ? &buffer->wide.state : &buffer->narrow.state;
}

static inline ggml_backend_tail *backend_tail(ggml_backend *backend) {
    return ggml.has_wide_tables ? &backend->wide.tail : &backend->narrow.tail;
}

/* The tensor whose memory `x` is in. */
static inline const ggml_tensor *root_of(const ggml_tensor *x) {
    return x->view_of ? x->view_of : x;
}

#endif
