/* From ggml's nodes to Tenon's. One rule for each op serves both to ask and to build. */
#ifndef GGML_ADAPTER_TRANSLATE_H
#define GGML_ADAPTER_TRANSLATE_H

#include "survey.h"

typedef enum support {
    NODE_LACKING,
    /* It runs if ggml insists. Either only the reference has it, in more time than handing it back
     * takes, or it would quantize to other codes than ggml's. */
    NODE_DECLINED,
    NODE_RUNS
} support;

/* Needs no storage. */
support node_support(const tenon_context *context, const ggml_tensor *node);

/* Adds the surveyed nodes, none of them lacking. Needs the storage's lock. */
tenon_status translate_graph(tenon_graph *graph, const survey *s, tenon_error *error);

/* Fails unless the tensor is empty or has an address in one of the adapter's buffers. */
tenon_status check_place(const ggml_tensor *x, tenon_error *error);

/* Whether its op only names memory. */
bool is_view(const ggml_tensor *node);

static inline bool is_empty(const ggml_tensor *x) {
    return !x->shape[0] || !x->shape[1] || !x->shape[2] || !x->shape[3];
}

#endif
