/* What a rule for one of ggml's ops is written with. */
#ifndef GGML_ADAPTER_RULE_H
#define GGML_ADAPTER_RULE_H

#include "../interface/ggml.h"

#include <tenon/tenon.h>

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

/* It has no tensor. A null `x` is absent. */
value value_of(const ggml_tensor *x);

typedef struct translation {
    const tenon_context *context; /* to ask, or */
    tenon_graph *graph;           /* to build */
    uint32_t op;                  /* the rule's */
    const int32_t *words;
    value in[TENON_MAX_INPUTS], out;
    bool skips_experts; /* in this ggml, an id of -1 is no error */
    bool is_refused;
    tenon_error *why;    /* gets the first reason; may be null */
    bool is_unlike_ggml; /* the result is sound, but is not the one that ggml gives */
    uint64_t reference_nanoseconds;
    uint32_t role;  /* of the device that was last asked */
    uint32_t added; /* nodes, to the graph */
} translation;

void refuse_if(translation *t, bool condition, const char *reason);

typedef struct rule {
    const char *name; /* ggml's */
    void (*translate)(translation *t);
    uint32_t sources, words; /* how many of each it knows */
    uint32_t op;
} rule;

/* Each ends with a null name. */
extern const rule elementwise_rules[], moving_rules[], product_rules[], row_rules[],
    recurrence_rules[], window_rules[], border_rules[];

/* Asks about a node, or adds it. Its inputs follow the destination. */
#define EMIT(t, op, params, out, ...)                                                              \
    emit((t), (op), (params), (out), (const value[]){__VA_ARGS__},                                 \
         sizeof((const value[]){__VA_ARGS__}) / sizeof(value))
void emit(translation *t, uint32_t op, const void *params, value out, const value *inputs,
          uint32_t count);
void emit_copy(translation *t, value to, value from);
void emit_fill(translation *t, value to, float first, float step);
void emit_scale(translation *t, value to, value from, float scale);
/* A rule: the op, without parameters, on the sources as they are. */
void emit_alike(translation *t);

tenon_tensor *tensor_of(tenon_graph *graph, value x);

/* New dense tensors: of any shape, in that of `x`, and with its values. */
value temporary(translation *t, uint32_t type, int64_t n0, int64_t n1, int64_t n2, int64_t n3);
value temporary_like(translation *t, value x, uint32_t type);
value dense_copy(translation *t, value x, uint32_t type);

/* Views. Dimension i of a permuted `x` is its dimension d_i. */
value permuted(value x, int d0, int d1, int d2, int d3);
value sliced(value x, int dimension, int64_t start, int64_t count);
/* Repeats a dimension of 1. */
value stretched(value x, int dimension, int64_t count);
/* Dimension `dimension` with another count and stride. */
value restrided(value x, int dimension, int64_t count, int64_t stride);
/* Refuses the node unless `x` is dense and has as many values. */
value reshaped(translation *t, value x, int64_t n0, int64_t n1, int64_t n2, int64_t n3);

static inline value shaped_like(translation *t, value x, value model) {
    const int64_t *n = model.layout.shape;
    return reshaped(t, x, n[0], n[1], n[2], n[3]);
}

/* `x` without any indices of one dimension from `most` on. It may be absent. */
static inline value trimmed(value x, int dimension, int64_t most) {
    return x.layout.shape[dimension] > most ? sliced(x, dimension, 0, most) : x;
}

static inline float word_as_float(int32_t word) {
    float number;
    memcpy(&number, &word, sizeof number);
    return number;
}

static inline float float_word(const translation *t, int index) {
    return word_as_float(t->words[index]);
}

/* For the ops that take ids of experts. */
static inline tenon_index_params index_params(const translation *t) {
    return (tenon_index_params){sizeof(tenon_index_params),
                                t->skips_experts ? TENON_INDEX_SKIP : 0};
}

#endif
