/* Products, attention and the recurrences. Tenon always sums in f32, so the words that ask for
 * that precision need no reading. */
#include "rule.h"

enum { HINT_HADAMARD = 1 };

/* A hint only says what the weights hold. */
static void matmul(translation *t) {
    t->is_refused |= t->words[1] != 0 && t->words[1] != HINT_HADAMARD;
    emit_alike(t);
}

/* ggml's result has heads before queries, and its mask may have spare rows. */
static void attention(translation *t) {
    tenon_attention_params params = TENON_INIT(tenon_attention_params);
    params.scale = float_word(t, 0);
    params.max_bias = float_word(t, 1);
    params.softcap = float_word(t, 2);
    EMIT(t, TENON_OP_ATTENTION, &params, permuted(t->out, 0, 2, 1, 3), t->in[0], t->in[1], t->in[2],
         trimmed(t->in[3], 1, t->in[0].layout.shape[1]), t->in[4]);
}

/* Word 0, where it is set, counts the states to keep of each sequence. */
static void ssm_scan(translation *t) {
    t->is_refused |= t->words[0] > 1;
    emit_alike(t);
}

static void rwkv_wkv6(translation *t) {
    const int64_t *n = t->in[0].layout.shape;
    value states = reshaped(t, t->in[5], n[0], n[0], n[1], t->in[5].layout.shape[1]);
    value out = reshaped(t, t->out, tenon_elements(&t->out.layout), 1, 1, 1);
    EMIT(t, TENON_OP_RWKV_WKV6, NULL, out, t->in[0], t->in[1], t->in[2],
         reshaped(t, t->in[3], n[0], n[1], 1, 1), reshaped(t, t->in[4], n[0], n[1], n[2], 1),
         states);
}

const rule product_rules[] = {
    {"MUL_MAT", matmul, 2, 2, TENON_OP_MATMUL},
    {"MUL_MAT_ID", emit_alike, 3, 1, TENON_OP_MATMUL_ID},
    {"FLASH_ATTN_EXT", attention, 5, 4, 0},
    {"SSM_SCAN", ssm_scan, 7, 1, TENON_OP_SSM_SCAN},
    {"RWKV_WKV6", rwkv_wkv6, 6, 0, 0},
    {0},
};
