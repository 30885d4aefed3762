/* Products and attention. Tenon always sums in f32, so the words that ask for a precision of sums
 * need no reading. */
#include "rule.h"

enum { HINT_HADAMARD = 1 };
enum { PRECISION_BF16 = 15, PRECISION_F16 = 20, PRECISION_8_BITS = 30 }; /* less is finer */

/* Word 3 is the coarsest that the columns may become. A backend may round them to the weights'
 * type, or to 8 bits. */
static bool needs_finer_columns(const translation *t) {
    uint32_t type = t->in[0].layout.type;
    int rounding = type == TENON_TYPE_BF16  ? PRECISION_BF16
                   : type == TENON_TYPE_F16 ? PRECISION_F16
                                            : PRECISION_8_BITS;
    return t->words[3] && t->words[3] < rounding && type != TENON_TYPE_F32;
}

/* The hint in word 1 says what the weights hold. */
static void matmul(translation *t) {
    value w = t->in[0];
    int64_t length = w.layout.shape[0];
    refuse_if(t, (t->words[1] && t->words[1] != HINT_HADAMARD) || t->words[2], "a hint is unknown");
    if (t->words[1] && w.layout.shape[1] == length && (length & (length - 1)) == 0) {
        EMIT(t, TENON_OP_HADAMARD, NULL, t->out, t->in[1]);
    } else {
        EMIT(t, TENON_OP_MATMUL, NULL, t->out,
             needs_finer_columns(t) ? dense_copy(t, w, TENON_TYPE_F32) : w, t->in[1]);
    }
}

static void matmul_id(translation *t) {
    tenon_index_params params = index_params(t);
    refuse_if(t, t->words[1] || t->words[2], "a hint is unknown");
    refuse_if(t, needs_finer_columns(t), "its columns must be finer than the experts' type");
    emit(t, TENON_OP_MATMUL_ID, &params, t->out, t->in, 3);
}

/* The product of the transposes. */
static void outer_product(translation *t) {
    value a = t->in[0];
    a = tenon_type_is_float(a.layout.type) ? a : dense_copy(t, a, TENON_TYPE_F32);
    a = dense_copy(t, permuted(a, 1, 0, 2, 3), TENON_TYPE_F32);
    EMIT(t, TENON_OP_MATMUL, NULL, t->out, a, permuted(t->in[1], 1, 0, 2, 3));
}

/* ggml's result has heads before queries, and its mask may have spare rows. Word 4 only bounds the
 * cells that the mask shows. */
static void attention(translation *t) {
    tenon_attention_params params = TENON_INIT(tenon_attention_params);
    params.scale = float_word(t, 0);
    params.max_bias = float_word(t, 1);
    params.softcap = float_word(t, 2);
    t->in[3] = trimmed(t->in[3], 1, t->in[0].layout.shape[1]);
    bool is_paged = is_present(t->in[5]);
    emit(t, is_paged ? TENON_OP_PAGED_ATTENTION : TENON_OP_ATTENTION, &params,
         permuted(t->out, 0, 2, 1, 3), t->in, 5 + is_paged);
}

static void key_scores(translation *t) {
    EMIT(t, TENON_OP_KEY_SCORES, NULL, t->out, permuted(t->in[0], 0, 2, 1, 3),
         permuted(t->in[1], 0, 2, 1, 3), t->in[2], t->in[3]);
}

/* The next three are hyper-connections: a token has several residual streams. */

/* [n, tokens] as [n, 1, tokens]. */
static value one_row_each(value x) {
    return permuted(x, 0, 2, 1, 3);
}

/* Logits are the last values of the mixes, scaled and shifted. */
static void stream_weights(translation *t) {
    const int64_t *n = t->out.layout.shape;
    int64_t first = 2 * n[0], count = n[0] * n[1];
    value logits = temporary(t, TENON_TYPE_F32, count, n[2], 1, 1);
    tenon_sinkhorn_params params = {sizeof params, (uint32_t)t->words[1], float_word(t, 0)};
    EMIT(t, TENON_OP_MUL, NULL, logits, sliced(t->in[0], 0, first, count),
         sliced(t->in[1], 0, 2, 1));
    EMIT(t, TENON_OP_ADD, NULL, logits, logits, sliced(t->in[2], 0, first, count));
    EMIT(t, TENON_OP_SINKHORN, &params, t->out, shaped_like(t, logits, t->out));
}

/* Word 0 is a scale. With word 1, there is a gate for each value in place of a weight for each row.
 */
static void merge_streams(translation *t) {
    value x = t->in[0];
    const int64_t *n = x.layout.shape;
    value weights = temporary(t, TENON_TYPE_F32, n[1], 1, n[2], 1);
    if (t->words[1]) {
        value gated = temporary_like(t, x, TENON_TYPE_F32);
        EMIT(t, TENON_OP_SIGMOID, NULL, gated, t->in[1]);
        EMIT(t, TENON_OP_MUL, NULL, gated, gated, x);
        emit_fill(t, weights, float_word(t, 0), 0);
        x = gated;
    } else {
        emit_scale(t, weights, one_row_each(t->in[1]), float_word(t, 0));
    }
    EMIT(t, TENON_OP_MIX_ROWS, NULL, one_row_each(t->out), x, weights);
}

static void spread_to_streams(translation *t) {
    value streams = t->in[1];
    if (is_present(t->in[3])) {
        streams = temporary_like(t, streams, TENON_TYPE_F32);
        EMIT(t, TENON_OP_MIX_ROWS, NULL, streams, t->in[1], permuted(t->in[3], 1, 0, 2, 3));
    }
    EMIT(t, TENON_OP_MIX_ROWS, NULL, t->out, one_row_each(t->in[0]), permuted(t->in[2], 2, 0, 1, 3),
         streams);
}

const rule product_rules[] = {
    {"MUL_MAT", matmul, 2, 4, 0},
    {"MUL_MAT_ID", matmul_id, 3, 4, 0},
    {"OUT_PROD", outer_product, 2, 0, 0},
    {"FLASH_ATTN_EXT", attention, 6, 5, 0},
    {"LIGHTNING_INDEXER", key_scores, 4, 0, 0},
    {"DSV4_HC_COMB", stream_weights, 3, 2, 0},
    {"DSV4_HC_PRE", merge_streams, 2, 2, 0},
    {"DSV4_HC_POST", spread_to_streams, 4, 0, 0},
    {0},
};
