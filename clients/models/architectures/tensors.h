/* An architecture's table of tensors, which the loader, convert and make-model all read. */
#ifndef ARCHITECTURES_TENSORS_H
#define ARCHITECTURES_TENSORS_H

#include "state/settings.h"

/* The lengths that shapes are made of. A tensor with a length of 0 is not in the model. */
typedef enum extent {
    NO_EXTENT,
    ONE,
    WIDTH,
    VOCABULARY,
    CONTEXT,
    TOKEN_TYPES,
    ROPE_PAIRS,
    FFN,
    HEADS,
    HEAD,    /* the size of a key's */
    QUERIES, /* all heads together, as are the next six */
    GATED_QUERIES,
    KEYS,
    VALUES,
    QKV,
    GATED_QKV,
    ATTENDED,
    EXPERTS,
    EXPERT_FFN,
    EXPERT_GATE_UP,
    SHARED_FFN,
    DELTA_TAPS,
    DELTA_HEADS,
    DELTA_HEAD_PAIRS,
    DELTA_HEAD, /* the size of a value's */
    DELTA_VALUES,
    DELTA_QKV,
    DELTA_GATED_QKV,
    LAYER_INPUT,
    LAYER_INPUTS,
    EXTENT_COUNT
} extent;

enum {
    OPTIONAL = 1 << 0, /* in a GGUF file */
    /* No product reads it. Any other matrix may have a ".bias" and a ".scale". */
    TABLE = 1 << 1,
    UNSCALED = 1 << 2, /* its ".scale" has a row of its own */
    KEPT_FLOAT = 1 << 3,

    /* It always has a bias, or has one in a checkpoint whose settings say so. */
    BIASED = 1 << 4,
    QKV_BIAS = 1 << 5,
    OUTPUT_BIAS = 1 << 6,
    MLP_BIAS = 1 << 7,

    /* Which layers have it. */
    IN_ATTENTION = 1 << 8,
    IN_RECURRENT = 1 << 9,
    FOR_CACHE = 1 << 10,  /* those with a cache of their own; in others it is ignored */
    FOR_VALUES = 1 << 11, /* those whose keys are not their values */
    WITH_EXPERTS = 1 << 12,
    WITH_LAYER_INPUTS = 1 << 13,

    /* How the checkpoint's tensor becomes GGUF's. A bias goes with its matrix's outputs. */
    ROTATED = 1 << 14,    /* its heads' halves are interleaved, if RoPE turns adjacent values */
    TRANSPOSED = 1 << 15, /* it has its outputs innermost */
    PLUS_ONE = 1 << 16,
    NEGATED_EXP = 1 << 17,
    /* A delta net's value heads come by key head, and GGUF has the key heads take turns. */
    REGROUPED = 1 << 18,
    REGROUPED_INPUTS = 1 << 19,
    /* It is these outputs of a tensor with twice as many, unless each expert has its own. */
    FIRST_HALF = 1 << 20,
    SECOND_HALF = 1 << 21,
    EVEN_OUTPUTS = 1 << 22,
    ODD_OUTPUTS = 1 << 23
};

typedef struct tensor_row {
    const char *name; /* in GGUF, after "blk.N."; null ends a table */
    /* In a checkpoint, after the prefixes: alternatives between spaces, with # for an expert's
     * number. Null if convert takes no such tensor. */
    const char *hub_names;
    extent shape[3]; /* as GGUF has it, innermost first */
    uint32_t flags;
    const char *joined; /* a matrix that holds it with others, and replaces it; may be null */
} tensor_row;

/* A row, applied to one layer of one model. */
typedef struct listed_tensor {
    const tensor_row *row;
    char prefix[16];
    char name[64];
    uint32_t rank;
    int64_t shape[TENON_RANK];
    bool is_ignored; /* a file may hold it, but nothing reads it */
} listed_tensor;

enum { NO_LAYER = -1 };

/* "blk.7.", or nothing for NO_LAYER. */
void write_layer_prefix(char prefix[16], int64_t layer);
/* False if the layer has no such tensor. */
bool list_tensor(const model_settings *s, int64_t layer, const tensor_row *row,
                 listed_tensor *tensor);

static inline bool is_product(const listed_tensor *tensor) {
    return tensor->rank > 1 && !(tensor->row->flags & TABLE);
}

/* Whether a new file has a bias for it. */
static inline bool gets_bias(const model_settings *s, const listed_tensor *tensor) {
    return tensor->row->flags & (BIASED | s->biases);
}

listed_tensor bias_of(const listed_tensor *weight);
listed_tensor scale_of(const listed_tensor *weight);

#endif
