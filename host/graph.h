/* A graph as the planner reads it. */
#ifndef HOST_GRAPH_H
#define HOST_GRAPH_H

#include "buffer.h"

#include <tenon/graph.h>

enum { MAX_NODES = 1 << 18, MAX_TENSORS = 1 << 19, USUAL_RUNS = 1000000 };

/* The bytes that a lasting or transient tensor shares with its views. */
struct storage {
    struct storage *next;
    uint32_t index;
    const tenon_tensor *root;
    uint64_t bytes;
    tenon_buffer *buffer; /* null if transient */
    uint64_t offset;
    bool written;       /* by some node */
    uint32_t alignment; /* the strictest of its views */
};

struct tenon_tensor {
    tenon_operand layout; /* first, so a node's operand is its tensor; offset is in the storage */
    tenon_graph *graph;
    struct storage *storage;
    const char *name;
    uint32_t index;
};

struct graph_node {
    tenon_node node;
    struct graph_node *next;
    char number[12]; /* "#7": its name if its result has none */
};

struct tenon_graph {
    _Atomic uint32_t references;
    tenon_context *context;
    struct arena arena;
    atomic_bool frozen;
    tenon_status status;
    tenon_error error;
    tenon_usage usage; /* with no zeros */

    struct graph_node *nodes;
    struct graph_node **nodes_end;
    struct storage *storages; /* newest first */
    uint32_t node_count;
    uint32_t storage_count;
    uint32_t tensor_count;
};

static inline const tenon_tensor *tensor_of(const tenon_operand *operand) {
    return (const tenon_tensor *)operand;
}

/* Operand `i` of a node: its inputs, which may be null, and then at input_count its output. */
static inline const tenon_operand *node_operand(const tenon_node *node, uint32_t i) {
    return i < node->input_count ? node->inputs[i] : node->output;
}

/* Its own name, or else its storage's, or else a placeholder. */
const char *tensor_name(const tenon_tensor *x);
const char *node_name(const struct graph_node *node);

#endif
