/* The ops: their permanent numbers, parameters and meaning. The reference plugin computes exactly
 * what is written here.
 *
 * Each comment gives inputs -> output, shapes innermost first. An input marked ? may be null.
 * "float" is f32, f16 or bf16; "numeric" adds the quantized types. Arithmetic is in f32 or better
 * whatever the types. A result has the type of input 0 unless stated, and a float result may go to
 * a destination of any float type. An op with an empty output does nothing.
 *
 * "In place" names the inputs that a plugin may find at exactly the output's place and layout.
 * The host removes any other overlap by copying the input first. */
#ifndef TENON_OPS_H
#define TENON_OPS_H

#include <tenon/base.h>

enum {
    /* Any inputs -> the destination, which is required. tenon_custom_params. */
    TENON_OP_CUSTOM = 1,

    /* x -> x's values in the destination's type and strides; the shapes are equal. Floats round
     * to nearest even; equal types copy bits. Encoding a NaN or an infinity as a quantized type is
     * TENON_NOT_FINITE. */
    TENON_OP_COPY = 16,
    /* table [n, r, b2, b3], indices [c, b2, b3] of i32 or i64 -> [n, c, b2, b3], f32 for a numeric
     * table: out[:, i, j, k] = table[:, indices[i, j, k], j, k]. */
    TENON_OP_GET_ROWS = 17,
    /* rows [n, c, b2, b3] float, indices [c, m2, m3] of i32 or i64 -> the destination
     * [n, r, b2, b3], required and numeric: out[:, indices[i, j % m2, k % m3], j, k] =
     * rows[:, i, j, k], converted as by COPY. Other rows keep their values; a row named twice is
     * unspecified. */
    TENON_OP_SET_ROWS = 18,

    /* a, b float -> a's shape. b repeats to fill a, so each of its dimensions divides a's.
     * In place: a, b. */
    TENON_OP_ADD = 32,
    TENON_OP_MUL = 34,

    /* x float -> f(x), which has its limit's value at large arguments. In place: x. */
    TENON_OP_SILU = 64, /* x / (1 + exp(-x)) */
    TENON_OP_GELU = 65, /* x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) */

    /* gate, up float, of one shape -> f(gate) * up. In place: gate, up. */
    TENON_OP_SWIGLU = 96, /* f is SILU */

    /* x float -> each row normalised. tenon_norm_params. In place: x. */
    TENON_OP_NORM = 112,     /* (x - mean) / sqrt(variance + epsilon) */
    TENON_OP_RMS_NORM = 113, /* x / sqrt(mean(x^2) + epsilon) */
    /* x [n, q, h, b] float, mask? [n, q, m2, m3] float, sinks? [h] f32 -> the softmax of each row
     * of scale * x + slope(head) * mask. The mask repeats over h and b. A sink is one more logit
     * in the denominator. A row that is all -infinity gives zeros. tenon_softmax_params.
     * In place: x. */
    TENON_OP_SOFTMAX = 116,
    /* x [d, heads, tokens, b] float, positions [tokens] i32, factors? [dimensions / 2] f32 -> x
     * with pairs of its first `dimensions` values rotated. tenon_rope_params. In place: x. */
    TENON_OP_ROPE = 118,

    /* w [k, m, a2, a3] numeric, x [k, n, b2, b3] float -> [m, n, b2, b3] f32:
     * out[i, j, p, q] = w[:, i, p / (b2 / a2), q / (b3 / a3)] . x[:, j, p, q].
     * A backend may round x to w's float type, or to 8 bits when w is quantized. */
    TENON_OP_MATMUL = 144,
    /* q [d, n, h, b] float, k [d, c, hk, bk] and v [dv, c, hk, bk] numeric, mask? [c, n, m2, m3]
     * float, sinks? [h] f32 -> [dv, n, h, b] f32: the rows of v weighted as by SOFTMAX of the
     * scores q . k. Head i uses key head i / (h / hk), and batches likewise. A query that sees
     * no key gives zeros. Masked cells of k and v must be finite. tenon_attention_params. */
    TENON_OP_ATTENTION = 148
};

/* One more than the largest op number that ABI 1 can ever have. */
#define TENON_OP_LIMIT 256u

typedef struct tenon_custom_params {
    uint32_t size;
    uint32_t data_bytes;
    const char *name; /* "vendor.op"; the graph copies it, and `data` */
    const void *data; /* the op's own parameters, or null */
} tenon_custom_params;

typedef struct tenon_norm_params {
    uint32_t size;
    float epsilon;
} tenon_norm_params;

/* ALiBi: with p the largest power of two not above the head count, slope(i) is
 * 2^(-max_bias * (i + 1) / p) for i < p, and 2^(-max_bias * (i - p + 0.5) / p) for the other
 * heads. A max_bias of 0 makes every slope 1. */
typedef struct tenon_softmax_params {
    uint32_t size;
    float scale;
    float max_bias;
} tenon_softmax_params;

enum {
    TENON_ROPE_ADJACENT = 0, /* pair i is values 2i and 2i + 1 */
    TENON_ROPE_HALVES = 1    /* pair i is values i and i + dimensions / 2, as in GPT-NeoX */
};

/* Pair i, (a, b), becomes magnitude * (a cos t - b sin t, a sin t + b cos t), where
 *     t = position * base^(-2i / dimensions) / factors[i] * (frequency_scale * (1 - y) + y).
 * y is 0 unless yarn_mix is set. Then y = yarn_mix * (1 - clamp((i - low) / max(high - low,
 * 0.001), 0, 1)), with low = max(0, floor(c(yarn_beta_fast))), high = min(dimensions - 1,
 * ceil(c(yarn_beta_slow))) and c(r) = dimensions * ln(yarn_context / (2 pi r)) / (2 ln base).
 * YaRN's gain of 1 + 0.1 ln(1 / frequency_scale) is the caller's to put in `magnitude`. */
typedef struct tenon_rope_params {
    uint32_t size;
    uint32_t pairing;
    uint32_t dimensions; /* even, at most d */
    float base;
    float frequency_scale; /* 1 for none */
    float magnitude;       /* 1 for none */
    float yarn_mix;
    float yarn_beta_fast;
    float yarn_beta_slow;
    uint32_t yarn_context; /* the context length before scaling */
} tenon_rope_params;

enum {
    /* The n queries are the last n cells: query i sees no cell after length - n + i. */
    TENON_ATTENTION_CAUSAL = 1,
    /* `length` is the run's valid_length, not c. Cells past it may hold anything. */
    TENON_ATTENTION_VALID_LENGTH = 2
};

typedef struct tenon_attention_params {
    uint32_t size;
    uint32_t flags;
    float scale;
    float max_bias;  /* as for SOFTMAX */
    float softcap;   /* unless 0, a scaled score s becomes softcap * tanh(s / softcap) */
    uint32_t window; /* unless 0, a causal query sees only its last `window` cells */
} tenon_attention_params;

#endif
