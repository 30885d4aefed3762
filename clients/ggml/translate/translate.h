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

/* Needs no storage. Unless the node runs, `why` says why not; it may be null. */
support node_support(const ggml_tensor *node, tenon_error *why);

/* Adds the surveyed nodes, none of them lacking. Needs the storage's lock. */
tenon_status translate_graph(tenon_graph *graph, const survey *s, tenon_error *error);

#endif
