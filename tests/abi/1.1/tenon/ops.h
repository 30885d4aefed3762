/* The ops: their permanent numbers, parameters and meaning. The reference plugin computes exactly
 * what is written here. What these compose into, such as concat or an AdamW step, is in builders.h.
 *
 * Each comment gives inputs -> output, shapes innermost first. An input marked ? may be null.
 * "float" is f32, f16 or bf16; "numeric" adds the quantized types. Arithmetic is in f32 or better
 * whatever the types. A result has the type of input 0 unless stated, and a float result may go to
 * a destination of any float type. An op with an empty output does nothing. In any other, a row,
 * expert or state index that is negative or too large is TENON_OUT_OF_RANGE.
 *
 * "In place" names the inputs that a plugin may find at exactly the output's place and layout.
 * The host removes any other overlap by copying the input first.
 *
 * Parameters marked ? may be null, and a plugin gets null unless one of them is set. What is marked
 * 1.1 is never offered to an older plugin. */
#ifndef TENON_OPS_H
#define TENON_OPS_H

#include <tenon/base.h>

enum {
    /* Any inputs -> the destination, which is required, and keeps its values until the op writes
     * them. tenon_custom_params. */
    TENON_OP_CUSTOM = 1,

    /* x -> x's values in the destination's type and strides; the shapes are equal. Floats round
     * to nearest even; equal types copy bits. To an integer type, values are truncated toward zero
     * and saturate, and a NaN is 0. Encoding a NaN or an infinity as a quantized type is
     * TENON_NOT_FINITE. Before 1.1 the 1 to 3-bit IQ types had no encoder. */
    TENON_OP_COPY = 16,
    /* table [n, r, b2, b3], indices [c, b2, b3] of i32 or i64 -> [n, c, b2, b3], f32 for a numeric
     * table: out[:, i, j, k] = table[:, indices[i, j, k], j, k]. tenon_index_params? */
    TENON_OP_GET_ROWS = 17,
    /* rows [n, c, b2, b3] float, indices [c, m2, m3] of i32 or i64 -> the destination
     * [n, r, b2, b3], required and numeric: out[:, indices[i, j % m2, k % m3], j, k] =
     * rows[:, i, j, k], converted as by COPY. Other rows keep their values; a row named twice is
     * unspecified. */
    TENON_OP_SET_ROWS = 18,
    /* No inputs -> the destination, which is required and not quantized, with value + step * i0
     * everywhere, converted as by COPY. tenon_fill_params. */
    TENON_OP_FILL = 19,
    /* x, not quantized -> the destination, required and of x's type. x repeats to fill it, so each
     * of its dimensions divides the destination's. */
    TENON_OP_REPEAT = 20,
    /* x float -> x with `value` wherever i0 > i1 + diagonal. tenon_diagonal_mask_params.
     * In place: x. */
    TENON_OP_DIAGONAL_MASK = 21,
    /* table [n, 2w - 1] float -> [n, w, w]: out[:, k, q] = table[:, q - k + w - 1]. */
    TENON_OP_GET_RELATIVE = 22,
    /* 1.1. mask [c, m1, m2, m3] float, picks [p, n1, n2, n3] i32, scores? [r, n1, n2, n3] f32,
     * members? [w, r] i32, extra? [e, n1, n2, n3] i32 -> [c, n1, n2, n3]: the repeating mask at the
     * cells that a row keeps, and -infinity elsewhere. A row keeps its extra cells, and for each of
     * its picks the cells members[:, pick], or without members the cell `pick`. A pick whose score
     * is -infinity or NaN is ignored, as is any pick or cell that is out of range. */
    TENON_OP_SPARSE_MASK = 23,
    /* 1.1. x [n, m], importance? [n], feedback? [n, n], all f32, and order? [n / 32] i32 -> the
     * destination, which is required, has x's shape, and has blocks with scales. All have dense
     * rows. It searches for the blocks q that keep each row's sum of importance[k] * e[k]^2 small,
     * where e[k] = x[k] - q[k] + the sum over j < k of feedback[k, j] * e[j]. With `order`, k
     * counts the row's values in runs of 32, and run i is the row's run order[i]. An order that
     * does not keep each block's runs together is TENON_OUT_OF_RANGE; if it names a block twice,
     * the result is unspecified. A value of x that is not finite is TENON_NOT_FINITE. */
    TENON_OP_ENCODE = 24,

    /* a, b float -> a's shape. b repeats to fill a, so each of its dimensions divides a's.
     * In place: a, b. */
    TENON_OP_ADD = 32,
    TENON_OP_SUB = 33,
    TENON_OP_MUL = 34,
    TENON_OP_DIV = 35,

    /* x float -> f(x). A NaN stays a NaN. In place: x. */
    TENON_OP_SCALE = 48,      /* x * scale + bias. tenon_scale_params */
    TENON_OP_CLAMP = 49,      /* x limited to [low, high]. tenon_clamp_params */
    TENON_OP_LEAKY_RELU = 50, /* x if x > 0, else slope * x. tenon_leaky_relu_params */
    /* 1.1. slope * x, plus above * x^2 if x > 0, else below * (exp(min(x, epsilon)) - 1 - x).
     * Unspecified at an infinity. tenon_xielu_params. */
    TENON_OP_XIELU = 51,

    /* x float -> f(x), which has its limit's value at large arguments. A NaN stays a NaN.
     * In place: x. */
    TENON_OP_SILU = 64,        /* x / (1 + exp(-x)) */
    TENON_OP_GELU = 65,        /* x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) */
    TENON_OP_GELU_ERF = 66,    /* x / 2 * (1 + erf(x / sqrt(2))) */
    TENON_OP_GELU_QUICK = 67,  /* x / (1 + exp(-1.702 x)) */
    TENON_OP_RELU = 68,        /* max(x, 0) */
    TENON_OP_ELU = 69,         /* x if x > 0, else exp(x) - 1 */
    TENON_OP_SIGMOID = 70,     /* 1 / (1 + exp(-x)) */
    TENON_OP_HARDSIGMOID = 71, /* (x + 3) / 6, limited to [0, 1] */
    TENON_OP_HARDSWISH = 72,   /* x * HARDSIGMOID(x) */
    TENON_OP_TANH = 73,
    TENON_OP_ABS = 74,
    TENON_OP_SGN = 75, /* -1, 0 or 1 */
    TENON_OP_NEG = 76,
    TENON_OP_STEP = 77, /* 1 if x > 0, else 0 */
    TENON_OP_SQR = 78,
    TENON_OP_SQRT = 79, /* NaN below 0 */
    TENON_OP_LOG = 80,  /* natural; -infinity at 0 and NaN below */
    TENON_OP_EXP = 81,
    TENON_OP_SIN = 82, /* NaN at an infinity, as is COS */
    TENON_OP_COS = 83,
    /* These six are 1.1. */
    TENON_OP_SOFTPLUS = 84, /* log(1 + exp(x)) */
    TENON_OP_EXPM1 = 85,    /* exp(x) - 1 */
    TENON_OP_FLOOR = 86,
    TENON_OP_CEIL = 87,
    TENON_OP_ROUND = 88, /* halves go away from zero */
    TENON_OP_TRUNC = 89,

    /* gate, up float, of one shape -> f(gate) * up. In place: gate, up. */
    TENON_OP_SWIGLU = 96,      /* f is SILU */
    TENON_OP_GEGLU = 97,       /* f is GELU */
    TENON_OP_GEGLU_ERF = 98,   /* f is GELU_ERF */
    TENON_OP_GEGLU_QUICK = 99, /* f is GELU_QUICK */
    TENON_OP_REGLU = 100,      /* f is RELU */
    /* As those, but g / (1 + exp(-alpha g)) * (u + 1), where g = min(gate, limit) and u is up
     * limited to [-limit, limit]: OpenAI's. tenon_clamped_swiglu_params. */
    TENON_OP_CLAMPED_SWIGLU = 101,

    /* x float -> each row normalised. tenon_norm_params. In place: x. */
    TENON_OP_NORM = 112,     /* (x - mean) / sqrt(variance + epsilon) */
    TENON_OP_RMS_NORM = 113, /* x / sqrt(mean(x^2) + epsilon) */
    TENON_OP_L2_NORM = 114,  /* x / max(sqrt(sum(x^2)), epsilon) */
    /* x [n, q, h, b] float, mask? [n, q, m2, m3] float, sinks? [h] f32 -> the softmax of each row
     * of scale * x + slope(head) * mask. The mask repeats over h and b. A sink is one more logit
     * in the denominator. A row that is all -infinity gives zeros. tenon_softmax_params.
     * In place: x. */
    TENON_OP_SOFTMAX = 116,
    /* x float -> x - log(sum(exp(x))) in each row. A row that is all -infinity stays so.
     * In place: x. */
    TENON_OP_LOG_SOFTMAX = 117,
    /* x [d, heads, tokens, b] float, positions [tokens] i32, or [tokens, 4] with sections,
     * factors? [dimensions / 2] f32 -> x with pairs of `dimensions` values rotated, from value
     * `offset` on. tenon_rope_params. In place: x. */
    TENON_OP_ROPE = 118,
    /* x [n, ...] float, n a power of two -> the Walsh-Hadamard transform of each row: out[i] is the
     * sum of x[j] * (-1)^popcount(i & j) / sqrt(n). In place: x. */
    TENON_OP_HADAMARD = 119,
    /* 1.1. x float -> the running sums of each row: out[i] is x[0] + ... + x[i]. In place: x. */
    TENON_OP_CUMSUM = 120,
    /* 1.1. x [n, n, ...] float, finite -> each square made nearly doubly stochastic. It starts as
     * the SOFTMAX of its rows plus epsilon. Each round but the first divides the rows by their sums
     * plus epsilon, and then every round does so to the columns. tenon_sinkhorn_params. */
    TENON_OP_SINKHORN = 121,

    /* x [n, ...] float -> [1, ...], one value for each row; NaN if the row has one. */
    TENON_OP_SUM_ROWS = 128, /* 0 for an empty row */
    TENON_OP_MAX_ROWS = 129, /* -infinity for an empty row */
    /* x [n, ...] float -> [count, ...] i32: the indices of each row's first `count` values in
     * sorted order. Equal values, 0 and -0 among them, keep their order; NaNs come last in either
     * direction. tenon_argsort_params. */
    TENON_OP_ARGSORT = 130,

    /* w [k, m, a2, a3] numeric, x [k, n, b2, b3] float -> [m, n, b2, b3] f32:
     * out[i, j, p, q] = w[:, i, p / (b2 / a2), q / (b3 / a3)] . x[:, j, p, q].
     * A backend may round x to w's float type, or to 8 bits when w is quantized. */
    TENON_OP_MATMUL = 144,
    /* experts [k, m, e] numeric, x [k, 1 or u, n] float, ids [u, n] i32 -> [m, u, n] f32:
     * out[i, s, j] = experts[:, i, ids[s, j]] . x[:, s or 0, j], with x rounded as by MATMUL. A
     * token may name an expert twice. tenon_index_params? */
    TENON_OP_MATMUL_ID = 145,
    /* 1.1. x [n, s, t, b], weights [s, d, t, b] and base? [n, d, t, b], all float -> [n, d, t, b]:
     * out[:, j] = base[:, j] + the sum over i of x[:, i] * weights[i, j]. It is for a few long
     * rows, such as a token's residual streams or the results of its experts. */
    TENON_OP_MIX_ROWS = 146,
    /* q [d, n, h, b] float, k [d, c, hk, bk] and v [dv, c, hk, bk] numeric, mask? [c, n, m2, m3]
     * float, sinks? [h] f32 -> [dv, n, h, b] f32: the rows of v weighted as by SOFTMAX of the
     * scores q . k. Head i uses key head i / (h / hk), and batches likewise. A query that sees
     * no key gives zeros. Masked cells of k and v must be finite. Unless k and v are both f32, a
     * backend may round q, the softmax's weights and a quantized k or v to f16, which
     * those two saturate.
     * tenon_attention_params. */
    TENON_OP_ATTENTION = 148,
    /* 1.1. q, k [d, r, hk] and v [dv, r, hk], mask?, sinks?, table [c, b] i32, lengths? [b] i32 ->
     * as ATTENTION, for b sequences that share one cache. Cell i of sequence j is row table[i, j]
     * of k and v, and is hidden if that is negative. The sequence's `length` is lengths[j], from 0
     * to c, or else c; its later cells and entries may hold anything, as may rows that no entry
     * names. tenon_attention_params, without TENON_ATTENTION_VALID_LENGTH. */
    TENON_OP_PAGED_ATTENTION = 149,
    /* 1.1. q [d, n, h, b] float, k [d, c, 1, bk] numeric and finite, weights [h, n, 1, b] float,
     * mask? [c, n, 1, m3] float -> [c, n, 1, b] f32: mask[i, j] plus the sum over heads z of
     * weights[z, j] * max(q[:, j, z] . k[:, i], 0). It ranks cells for sparse attention. Batches
     * are shared, and q and k may be rounded, as by ATTENTION. */
    TENON_OP_KEY_SCORES = 150,

    /* Windows over images x [w, h, c, b] of floats. tenon_window_params, which defines the sizes
     * ow and oh, and tap(i, k): where tap k of output i falls. Outside the image x is 0. */

    /* x -> [kw * kh * c, ow, oh, b]: out[kx + kw * (ky + kh * z), i, j] = x[tap(i, kx), tap(j, ky),
     * z]. */
    TENON_OP_IM2COL = 160,
    /* kernel [kw, kh, c / groups, oc] float, x -> [ow, oh, oc, b] f32: the cross-correlation. Each
     * group of output channels reads its own group of input channels, so groups = c is depthwise.
     * A backend may round x to the kernel's type. */
    TENON_OP_CONV_2D = 161,
    /* kernel [kw, kh, oc, c] float, x -> [(w - 1) * stride + dilation * (kw - 1) + 1 - 2 * padding,
     * likewise, oc, b] f32: each x[i, j, z] * kernel[kx, ky, o, z] is added to out[tap(i, kx),
     * tap(j, ky), o]. A size is 0 if the image's or the kernel's is. A backend may round x to the
     * kernel's type. */
    TENON_OP_CONV_TRANSPOSE_2D = 162,
    /* x -> [ow, oh, c, b]. */
    TENON_OP_MAX_POOL = 163,  /* of the taps inside the image: -infinity if none, NaN if one is */
    TENON_OP_MEAN_POOL = 164, /* over kw * kh, or as TENON_WINDOW_SKIP_PADDING says */
    /* 1.1. x [w, h, c, b] float, finite and not empty -> the destination, required and float,
     * resampled along its first two dimensions. Along the others it takes the nearest index, as
     * TENON_RESIZE_NEAREST does without flags. tenon_resize_params. */
    TENON_OP_RESIZE = 165,

    /* Recurrences over tokens, all in f32. The output is one run of values: the results, the
     * final states, and any snapshots that tenon_recurrence_params asks for, all dense. */

    /* states [s, d, h, r], x [d, h, n, b], dt [h, n, b], a [1 or s, h], b and c [s, g, n, b], ids
     * [b] i32 -> results [d, h, n, b] and states [s, d, h, b], as [their count]: Mamba's selective
     * scan. Sequence j starts from states[:, :, :, ids[j]], which it does not change. With t =
     * log(1 + exp(dt)), each token makes state = state * exp(t * a) + t * x * b, and its result is
     * state . c. Head i uses group i / (h / g). tenon_recurrence_params? */
    TENON_OP_SSM_SCAN = 176,
    /* k, v, r [s, h, n], first [s, h], decay [s, h, n], states [s, s, h, b] -> results [s, h, n]
     * and states, as [their count]: RWKV-6, for b sequences of n / b consecutive tokens. A token's
     * result[j] is the sum over i of r[i] * (first[i] * k[i] * v[j] + state[j, i]); then
     * state[j, i] = state[j, i] * decay[i] + k[i] * v[j]. */
    TENON_OP_RWKV_WKV6 = 177,
    /* 1.1. q and k [s, g, n, bk], v [d, h, n, b], gate [1 or s, h, n, b], beta [1, h, n, b], states
     * [s, d, h, b] -> results [d, h, n, b] and states, as [their count]: the gated delta rule. For
     * each row j of a head's state, a token makes row = row * exp(gate), and then row = row + beta
     * * (v[j] - row . k) * k; result[j] is row . q / sqrt(s). Head i uses group i % g, and sequence
     * j batch j / (b / bk). tenon_recurrence_params? */
    TENON_OP_GATED_DELTA = 178,
    /* 1.1. r, decay, k, v, a, b [s, h, n], states [s, s, h, b] -> as RWKV_WKV6: RWKV-7. For each
     * row j of a head's state, a token makes row = row * decay + v[j] * k + (row . a) * b;
     * result[j] is then row . r. */
    TENON_OP_RWKV_WKV7 = 179,

    /* Gradients. `grad` is the loss's gradient at the forward op's output. */

    /* grad, x float, of one shape -> the gradient at x, which is 0 or grad at an infinity. In
       place: grad, x. */
    TENON_OP_SILU_BACK = 192,
    /* grad [n, c, b2, b3] float, indices as for GET_ROWS -> the destination [n, r, b2, b3],
     * required and float: each row is the sum of those gathered from it, or zeros. */
    TENON_OP_GET_ROWS_BACK = 193,
    /* grad float -> the destination, required and float, with the image's shape: each value
     * is the sum of the taps that fall on it. tenon_window_params. */
    TENON_OP_IM2COL_BACK = 194,
    /* q, k, v, grad [dv, n, h, b] float, mask?, sinks? -> f32 in the shape of q, of k or of v: the
     * gradient there. Cells that no query sees, such as those past the valid length, get 0. A
     * backend may round as in ATTENTION. tenon_attention_params. */
    TENON_OP_ATTENTION_BACK_Q = 195,
    TENON_OP_ATTENTION_BACK_K = 196,
    TENON_OP_ATTENTION_BACK_V = 197
};

/* One more than the largest op number that ABI 1 can ever have. */
#define TENON_OP_LIMIT 256u

typedef struct tenon_custom_params {
    uint32_t size;
    uint32_t data_bytes;
    const char *name; /* "vendor.op"; the graph copies it, and `data` */
    const void *data; /* the op's own parameters, or null; a plugin gets them 8-aligned */
} tenon_custom_params;

typedef struct tenon_fill_params {
    uint32_t size;
    float value;
    float step; /* 1.1; finite */
} tenon_fill_params;

enum {
    /* An index or an expert of -1 is no error, and gives a row of zeros. */
    TENON_INDEX_SKIP = 1
};

/* 1.1. */
typedef struct tenon_index_params {
    uint32_t size;
    uint32_t flags;
} tenon_index_params;

/* Whether the parameters of a GET_ROWS or a MATMUL_ID, which may be null, allow -1. */
static inline int tenon_index_skips(const void *params) {
    return params && ((const tenon_index_params *)params)->flags & TENON_INDEX_SKIP;
}

typedef struct tenon_diagonal_mask_params {
    uint32_t size;
    int32_t diagonal;
    float value;
} tenon_diagonal_mask_params;

typedef struct tenon_scale_params {
    uint32_t size;
    float scale;
    float bias;
} tenon_scale_params;

typedef struct tenon_clamp_params {
    uint32_t size;
    float low;
    float high; /* at least `low`; either may be infinite */
} tenon_clamp_params;

typedef struct tenon_leaky_relu_params {
    uint32_t size;
    float slope;
} tenon_leaky_relu_params;

typedef struct tenon_xielu_params {
    uint32_t size;
    float slope; /* all are finite */
    float above;
    float below;
    float epsilon;
} tenon_xielu_params;

enum {
    /* The last factor is u, not u + 1. */
    TENON_SWIGLU_NO_BIAS = 1
};

typedef struct tenon_clamped_swiglu_params {
    uint32_t size;
    float alpha;    /* positive */
    float limit;    /* not negative; may be infinite */
    uint32_t flags; /* 1.1 */
} tenon_clamped_swiglu_params;

enum { TENON_ASCENDING = 0, TENON_DESCENDING = 1 };

typedef struct tenon_argsort_params {
    uint32_t size;
    uint32_t order;
    uint32_t count; /* at most n */
} tenon_argsort_params;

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

enum {
    TENON_ROPE_INVERSE = 1,    /* t is negated */
    TENON_ROPE_YARN_EXACT = 2, /* low and high have no floor and no ceil */
    /* Sections take turns: pair j is in section j % 3 if j / 3 is below that section's count, and
     * otherwise in section 3. */
    TENON_ROPE_INTERLEAVED = 4,
    /* Each section starts again at the highest frequency, as for the axes of an image: the i of
     * base^(-2i / dimensions) counts from its start, and `dimensions` is halved there and in YaRN's
     * formulas. Not with INTERLEAVED. */
    TENON_ROPE_AXIAL = 8
};

enum { TENON_ROPE_SECTIONS = 4 };

/* Pair i, (a, b), becomes magnitude * (a cos t - b sin t, a sin t + b cos t), where
 *     t = position * base^(-2i / dimensions) / factors[i] * (frequency_scale * (1 - y) + y).
 * y is 0 unless yarn_mix is set. Then y = yarn_mix * (1 - clamp((i - low) / max(high - low,
 * 0.001), 0, 1)), with low = max(0, floor(c(yarn_beta_fast))), high = min(dimensions - 1,
 * ceil(c(yarn_beta_slow))) and c(r) = dimensions * ln(yarn_context / (2 pi r)) / (2 ln base).
 * YaRN's gain of 1 + 0.1 ln(1 / frequency_scale) is the caller's to put in `magnitude`.
 * With sections, each has a position of its own. Pair i is in the section of pair j = i % the sum
 * of their counts, and they follow each other in order. */
typedef struct tenon_rope_params {
    uint32_t size;
    uint32_t pairing;
    uint32_t dimensions; /* even, at most d - offset */
    float base;
    float frequency_scale; /* 1 for none */
    float magnitude;       /* 1 for none */
    float yarn_mix;
    float yarn_beta_fast;
    float yarn_beta_slow;
    uint32_t yarn_context; /* the context length before scaling */
    /* The rest are 1.1. */
    uint32_t flags;
    uint32_t offset;
    uint32_t sections[TENON_ROPE_SECTIONS]; /* pairs in each, at most d in all; zeros for none */
} tenon_rope_params;

typedef struct tenon_sinkhorn_params {
    uint32_t size;
    uint32_t rounds; /* 1 to 1,024 */
    float epsilon;   /* not negative */
} tenon_sinkhorn_params;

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

enum {
    /* MEAN_POOL divides by the number of taps inside the image, and gives 0 if there is none. */
    TENON_WINDOW_SKIP_PADDING = 1
};

/* Each array is for the width and then the height. Tap k of output i is at
 *     tap(i, k) = i * stride + k * dilation - padding,
 * and ow = (w + 2 * padding - dilation * (kw - 1) - 1) / stride + 1. The window must fit in the
 * padded image, unless w or kw is 0: then so is ow. */
typedef struct tenon_window_params {
    uint32_t size;
    uint32_t kernel[2];   /* at least 1; an op with a kernel tensor needs its size, or 0 */
    uint32_t stride[2];   /* at least 1 */
    uint32_t dilation[2]; /* at least 1 */
    uint32_t padding[2];
    uint32_t groups; /* CONV_2D only, where it divides c and oc; 0 means 1 */
    uint32_t flags;
} tenon_window_params;

/* Along an axis of w inputs and ow outputs, with r = w / ow, output i is centred on input
 * p = (i + 0.5) * r - 0.5. The edges repeat outward. */
enum {
    TENON_RESIZE_NEAREST = 0, /* input floor(i * r) */
    TENON_RESIZE_LINEAR = 1,
    TENON_RESIZE_CUBIC = 2 /* Keys' kernel, with a = -0.75 */
};

enum {
    /* If w and ow are above 1, r = (w - 1) / (ow - 1). p = i * r, and at most w - 1. */
    TENON_RESIZE_ALIGN_CORNERS = 1,
    /* LINEAR only: the mean of the inputs inside the image, input k with the weight
     * max(0, 1 - |k - p| / max(r, 1)). */
    TENON_RESIZE_ANTIALIAS = 2
};

typedef struct tenon_resize_params {
    uint32_t size;
    uint32_t filter;
    uint32_t flags;
} tenon_resize_params;

/* 1.1. */
typedef struct tenon_recurrence_params {
    uint32_t size;
    /* Fewer than the tokens, or 0. Snapshot i, from 1, is all the states before the last i tokens.
     */
    uint32_t snapshots;
} tenon_recurrence_params;

#endif
