/* Graphs: tensors and the nodes that compute them, which run as if in the order of their adding.
 *
 * One thread builds a graph. A call that fails returns null and the graph remembers the first
 * failure; later calls then do nothing, so check once, when planning. The graph owns its tensors.
 * After its first plan a graph cannot change, and any thread may plan it again. */
#ifndef TENON_GRAPH_H
#define TENON_GRAPH_H

#include <tenon/buffer.h>

typedef struct tenon_graph tenon_graph;
typedef struct tenon_tensor tenon_tensor;

TENON_API tenon_status tenon_graph_create(tenon_context *context, tenon_graph **graph,
                                          tenon_error *error);
/* Accepts null. Plans of the graph keep it alive. */
TENON_API void tenon_graph_destroy(tenon_graph *graph);
/* The first failure in building it, if any. */
TENON_API tenon_status tenon_graph_status(const tenon_graph *graph, tenon_error *error);
/* Records a failure found by a builder outside the library, and returns null. */
TENON_API tenon_tensor *tenon_graph_fail(tenon_graph *graph, tenon_status status,
                                         const char *message);

/* A lasting tensor at `offset` in a buffer, whose name it takes. Inputs, weights and any result
 * that is read after the run are of this kind. A run may bind it elsewhere. */
TENON_API tenon_tensor *tenon_graph_tensor(tenon_graph *graph, const tenon_operand *layout,
                                           tenon_buffer *buffer, uint64_t offset);
/* A tensor that the planner places and that lives only inside a run: a destination. Bytes that no
 * node has written are unspecified. */
TENON_API tenon_tensor *tenon_graph_transient(tenon_graph *graph, const tenon_operand *layout);
/* Another layout over the storage of `x`, starting `offset` bytes after it. It must stay inside
 * the lasting or transient tensor that `x` comes from. */
TENON_API tenon_tensor *tenon_graph_view(tenon_graph *graph, tenon_tensor *x,
                                         const tenon_operand *layout, uint64_t offset);
/* Adds a node and returns its result: `destination`, or a new dense transient if that is null.
 * `params` is the op's sized struct, which is copied, or null if it has none. Trailing optional
 * inputs may be left out. No two values of a destination may share bytes. */
TENON_API tenon_tensor *tenon_graph_op(tenon_graph *graph, uint32_t op, const void *params,
                                       tenon_tensor *const *inputs, uint32_t input_count,
                                       tenon_tensor *destination);

/* Names a tensor, and the nodes that write it, in messages and reports. The name is copied.
 * Returns `x`, which may be null. */
TENON_API tenon_tensor *tenon_tensor_name(tenon_tensor *x, const char *name);
/* Its type, shape and strides, owned by the graph. A null `x` gives an empty f32 layout. */
TENON_API const tenon_operand *tenon_tensor_layout(const tenon_tensor *x);

/* 1.1. How a graph's plans will be run. Zeros mean very often, with a wait after each run. */
typedef struct tenon_usage {
    uint32_t size;
    uint32_t burst; /* the runs that are queued before a wait, which several devices can pipeline */
    uint64_t
        runs; /* shares out the cost of the first, and weighs graphs that are placed together */
} tenon_usage;

/* 1.1. */
TENON_API void tenon_graph_expect(tenon_graph *graph, const tenon_usage *usage);

/* Gives a home to each group that the graph uses and that has none, leaving room for the graph's
 * scratch memory. Planning does this too: call it first with the largest graph to come. */
TENON_API tenon_status tenon_graph_place(tenon_graph *graph, tenon_error *error);
/* 1.1. The same for all the graphs of a model, so that the homes suit every one. */
TENON_API tenon_status tenon_graph_place_together(tenon_graph *const *graphs, uint32_t count,
                                                  tenon_error *error);

#endif
