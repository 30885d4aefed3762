/* What a rule for one of ggml's ops is written with. */
#ifndef GGML_ADAPTER_RULE_H
#define GGML_ADAPTER_RULE_H

#include <stdbool.h>
#include <tenon/graph.h>

/* A layout at `offset` in a tensor. While Tenon is only asked, there are no tensors. */
typedef struct value {
    tenon_operand layout;
    tenon_tensor *tensor;
    uint64_t offset;
} value;

#define ABSENT ((value){.layout.size = 0})

static inline bool is_present(value x) {
    return x.layout.size != 0;
}

typedef struct translation {
    const tenon_context *context; /* to ask, or */
    tenon_graph *graph;           /* to build */
    uint32_t op;                  /* the rule's */
    const int32_t *words;
    value in[TENON_MAX_INPUTS], out;
    bool is_refused;     /* a rule may set it too */
    bool is_unlike_ggml; /* the result is sound, but is not the one that ggml gives */
    uint64_t reference_nanoseconds;
} translation;

typedef struct rule {
    const char *name; /* ggml's */
    void (*translate)(translation *t);
    uint32_t sources, words; /* how many of each it knows */
    uint32_t op;
} rule;

/* Each ends with a null name. */
extern const rule elementwise_rules[], moving_rules[], product_rules[], row_rules[], window_rules[];

/* Asks about a node, or adds it. Its inputs follow the destination. */
#define EMIT(t, op, params, out, ...)                                                              \
    emit((t), (op), (params), (out), (const value[]){__VA_ARGS__},                                 \
         sizeof((const value[]){__VA_ARGS__}) / sizeof(value))
void emit(translation *t, uint32_t op, const void *params, value out, const value *inputs,
          uint32_t count);
void emit_copy(translation *t, value to, value from);
/* A rule: the op, without parameters, on the sources as they are. */
void emit_alike(translation *t);

tenon_tensor *tensor_of(tenon_graph *graph, value x);

/* A new dense tensor in the shape of `x`. */
value temporary_like(translation *t, value x, uint32_t type);

/* Views. Dimension i of a permuted `x` is its dimension d_i. */
value permuted(value x, int d0, int d1, int d2, int d3);
value sliced(value x, int dimension, int64_t start, int64_t count);
/* Repeats a dimension of 1. */
value stretched(value x, int dimension, int64_t count);
/* Refuses the node unless `x` is dense and has as many values. */
value reshaped(translation *t, value x, int64_t n0, int64_t n1, int64_t n2, int64_t n3);

/* `x` without any indices of one dimension from `most` on. It may be absent. */
static inline value trimmed(value x, int dimension, int64_t most) {
    return x.layout.shape[dimension] > most ? sliced(x, dimension, 0, most) : x;
}

static inline float float_word(const translation *t, int index) {
    float number;
    memcpy(&number, &t->words[index], sizeof number);
    return number;
}

#endif
