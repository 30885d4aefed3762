/* A mock of ggml: the functions that the adapter looks up, for f32 tensors and a few ops. */
#ifndef TESTS_GGML_MOCK_H
#define TESTS_GGML_MOCK_H

#include "ggml/interface/ggml.h"

/* No release numbers its ops like this. OP_REVERSE is the mock's own, so Tenon lacks it. */
enum { OP_NONE, OP_REVERSE, OP_MUL_MAT, OP_VIEW, OP_SCALE, OP_ADD, OP_SOFT_MAX, OP_MUL_MAT_ID };

struct ggml_graph {
    int count;
    ggml_tensor *nodes[8];
};

/* Each module exports one, named `mock_ggml`. */
typedef struct mock {
    /* Calls the adapter's entry point from the module's code. */
    void (*load)(ggml_registry *(*entry)(void), ggml_registry **registry);
    int version;       /* of the interface */
    int strided_slots; /* in the middle of a buffer's table and of a backend's */
    /* A buffer of ggml's CPU backend, over the caller's memory. */
    ggml_buffer *(*host_buffer)(void *memory, size_t bytes, int usage);
    int host_buffers; /* not yet released */
    bool lacks_cpu;
    int cpu_backends, cpu_nodes; /* how many are open, and have been computed */
    int cpu_threads;             /* as last set */
    char log[4096];
} mock;

#endif
