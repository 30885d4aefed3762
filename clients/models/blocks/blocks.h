/* The parts that layers are made of. Each adds its nodes to a graph, under graph.h's rules, and
 * finds its weights by their GGUF names. A tensor of tokens is f32, with a column for each. */
#ifndef BLOCKS_BLOCKS_H
#define BLOCKS_BLOCKS_H

#include "state/access.h"

#include <tenon/builders.h>

/* The tensors of a model's file, or of an adapter's. */
typedef struct weight_file {
    const tenon_gguf *gguf;
    tenon_buffer **buffers; /* by a tensor's index; null for one that nothing reads */
    uint32_t count;         /* of those */
    float scale, alpha;     /* of an adapter, whose products count scale * alpha / rank */
    /* May be null. By a tensor's index, a buffer to read in its place, or null; and its type. */
    tenon_buffer **replacements;
    const uint32_t *replacement_types;
} weight_file;

typedef struct builder builder;

/* Is shown a graph's products as they are added, and may add nodes of its own. */
typedef struct observer {
    /* Before each. `ids` is null without experts. */
    void (*input)(const builder *b, const char *stem, tenon_tensor *x, tenon_tensor *ids);
    /* After one without experts or a scale. */
    void (*product)(const builder *b, tenon_tensor *y);
    void (*sum)(const builder *b, tenon_tensor *branch, tenon_tensor *sum); /* of add_residual */
    /* Before the experts' products: what each token weighs its picks by. */
    void (*shares)(const builder *b, tenon_tensor *shares);
    void *user;
} observer;

struct builder {
    tenon_graph *graph;
    const model_settings *settings;
    const weight_file *weights, *adapters;
    uint32_t adapter_count;
    const step_access *step;
    tenon_tensor *tokens, *positions;
    tenon_tensor *rope_factors, *layer_inputs; /* null unless the model has them */
    const observer *observer;                  /* may be null */

    /* These four are for the layer in hand. */
    const layer_settings *layer;
    int64_t layer_index;
    char prefix[16];
    bool narrows; /* no later layer keeps state, so only the tokens with an output go on */
};

/* basics.c */

/* The layer's tensor STEM + ENDING; null if the file has none. */
tenon_tensor *weight_in(const builder *b, const weight_file *file, const char *stem,
                        const char *ending);
tenon_tensor *weight(const builder *b, const char *stem, const char *ending);
tenon_tensor *named(const builder *b, tenon_tensor *x, const char *stem, const char *ending);

static inline int64_t columns_of(const tenon_tensor *x) {
    return tenon_tensor_layout(x)->shape[1];
}

tenon_tensor *add(const builder *b, tenon_tensor *x, tenon_tensor *y);
tenon_tensor *multiply(const builder *b, tenon_tensor *x, tenon_tensor *y);
/* A factor of 0 stands for none. */
tenon_tensor *scaled(const builder *b, tenon_tensor *x, float factor);
/* `x`, or only its tokens with an output if those are all that `other` has. */
tenon_tensor *columns_like(const builder *b, tenon_tensor *x, const tenon_tensor *other);
/* x + branch * the residual scale. */
tenon_tensor *add_residual(const builder *b, tenon_tensor *branch, tenon_tensor *x);
/* Views part of each column, from value `start`, as [size, count, tokens]. */
tenon_tensor *as_heads(const builder *b, tenon_tensor *x, int64_t start, int64_t size,
                       int64_t count);
/* The model's kind of norm, with the stem's weight and bias. A null stem has neither. */
tenon_tensor *normalize(const builder *b, const char *stem, tenon_tensor *x);

/* products.c: each applies the matrix's scale, adapters and bias, where it has them. */

tenon_tensor *look_up(const builder *b, const char *stem, tenon_tensor *indices);
tenon_tensor *project(const builder *b, const char *stem, tenon_tensor *x);
/* With `matrix` for the stem's own. The destination may be null. */
tenon_tensor *project_with(const builder *b, const char *stem, tenon_tensor *matrix,
                           tenon_tensor *x, tenon_tensor *destination);
/* As MATMUL_ID. */
tenon_tensor *project_experts(const builder *b, const char *stem, tenon_tensor *x,
                              tenon_tensor *ids);

typedef struct product_part {
    const char *stem;
    int64_t length;
    tenon_tensor *result; /* stays null if the model has no such matrix */
} product_part;

/* Products of one input, by a matrix each or by the one named `joined`. `ids` picks experts, or is
 * null. */
void project_parts(const builder *b, const char *joined, tenon_tensor *x, tenon_tensor *ids,
                   product_part *parts, int count);

/* attention.c */

enum {
    GATED_HEADS = 1,  /* each query head is followed by gates for its result */
    NORMED_VALUES = 2 /* by a norm without a weight */
};

/* From the input to the output product, with the heads' norms, RoPE and sinks that the model has.
 */
tenon_tensor *attention(const builder *b, tenon_tensor *x, uint32_t flags);

/* feed_forward.c: `op` joins a gate and its `up`, or for the plain block is the activation. */

tenon_tensor *feed_forward(const builder *b, tenon_tensor *x, uint32_t op);
tenon_tensor *plain_feed_forward(const builder *b, tenon_tensor *x, uint32_t op);
/* The router reads `route`, and the softmax of its best scores weighs those experts. */
tenon_tensor *experts(const builder *b, tenon_tensor *x, tenon_tensor *route, uint32_t op);
/* The expert that every token uses, times its own gate. */
tenon_tensor *shared_expert(const builder *b, tenon_tensor *x, uint32_t op);

/* delta_net.c */

tenon_tensor *delta_net(const builder *b, tenon_tensor *x);

/* ends.c */

tenon_tensor *embed_tokens(builder *b);
void write_logits(const builder *b, tenon_tensor *x, tenon_tensor *logits);
/* Pools each run's tokens into one vector of length 1. */
void write_vectors(const builder *b, tenon_tensor *x, tenon_tensor *vectors);

#endif
