/* The recurrences. Each result is one run of values: those of the tokens, and then the states. */
#include "rule.h"

static value flat(translation *t, value x) {
    return reshaped(t, x, tenon_elements(&x.layout), 1, 1, 1);
}

/* ggml has room for `slots` states of each sequence, and leaves those before the first token. */
static tenon_recurrence_params snapshots_in(int64_t slots, int64_t tokens) {
    int64_t written = slots < tokens ? slots : tokens;
    return (tenon_recurrence_params){sizeof(tenon_recurrence_params),
                                     written > 1 ? (uint32_t)written - 1 : 0};
}

/* Word 0, where it is set, counts the slots. */
static void ssm_scan(translation *t) {
    const int64_t *s = t->in[0].layout.shape, *n = t->in[1].layout.shape;
    tenon_recurrence_params params = snapshots_in(t->words[0], n[2]);
    int64_t count =
        tenon_elements(&t->in[1].layout) + (1 + params.snapshots) * s[0] * s[1] * s[2] * n[3];
    emit(t, TENON_OP_SSM_SCAN, &params, trimmed(t->out, 0, count), t->in, 7);
}

/* Until ggml counted the slots in word 0, the source of states was [a sequence's values, slots,
 * sequences], and the result had the newest slot last. */
static void gated_delta(translation *t) {
    const int64_t *n = t->in[2].layout.shape;
    int64_t results = tenon_elements(&t->in[2].layout), area = n[0] * n[0] * n[1],
            all = area * n[3];
    int64_t slots = all ? (tenon_elements(&t->out.layout) - results) / all : 1;
    tenon_recurrence_params params = snapshots_in(slots, n[2]);
    value out = flat(t, t->out), run = trimmed(out, 0, results + (1 + params.snapshots) * all);
    bool is_reversed = !t->words[0] && slots > 1;
    value states = reshaped(t, t->in[5], n[0], n[0], n[1] * (is_reversed ? slots : 1), n[3]);
    t->in[5] = sliced(states, 2, 0, n[1]);
    run = is_reversed ? temporary_like(t, run, TENON_TYPE_F32) : run;
    emit(t, TENON_OP_GATED_DELTA, &params, run, t->in, 6);
    if (is_reversed) {
        emit_copy(t, sliced(out, 0, 0, results), sliced(run, 0, 0, results));
        for (int64_t age = 0; age <= params.snapshots; age++) {
            emit_copy(t, sliced(out, 0, results + (slots - 1 - age) * all, all),
                      sliced(run, 0, results + age * all, all));
        }
    }
}

/* From [all of a sequence's values, sequences]. */
static value square_states(translation *t, value states) {
    const int64_t *n = t->in[0].layout.shape;
    return reshaped(t, states, n[0], n[0], n[1], states.layout.shape[1]);
}

static void rwkv_wkv6(translation *t) {
    const int64_t *n = t->in[0].layout.shape;
    EMIT(t, TENON_OP_RWKV_WKV6, NULL, flat(t, t->out), t->in[0], t->in[1], t->in[2],
         reshaped(t, t->in[3], n[0], n[1], 1, 1), shaped_like(t, t->in[4], t->in[0]),
         square_states(t, t->in[5]));
}

static void rwkv_wkv7(translation *t) {
    t->in[6] = square_states(t, t->in[6]);
    emit(t, TENON_OP_RWKV_WKV7, NULL, flat(t, t->out), t->in, 7);
}

/* It reads the state after a token, where RWKV-6 reads it before. So the query takes the decay, and
 * the token's own part, (q . k) v, is added. Word 0 is a scale. */
static void gated_linear_attention(translation *t) {
    value k = t->in[0], v = t->in[1], decay = t->in[3], out = flat(t, t->out);
    value q = temporary_like(t, k, TENON_TYPE_F32), work = temporary_like(t, k, TENON_TYPE_F32);
    value zeros = temporary_like(t, sliced(k, 2, 0, 1), TENON_TYPE_F32);
    value dots = temporary_like(t, sliced(k, 0, 0, 1), TENON_TYPE_F32);
    value results = shaped_like(t, sliced(out, 0, 0, tenon_elements(&k.layout)), k);
    emit_scale(t, q, t->in[2], float_word(t, 0));
    emit_fill(t, zeros, 0, 0);
    EMIT(t, TENON_OP_MUL, NULL, work, q, k);
    EMIT(t, TENON_OP_SUM_ROWS, NULL, dots, work);
    EMIT(t, TENON_OP_MUL, NULL, work, v, dots);
    EMIT(t, TENON_OP_MUL, NULL, q, q, decay);
    EMIT(t, TENON_OP_RWKV_WKV6, NULL, out, k, v, q, zeros, decay, square_states(t, t->in[4]));
    EMIT(t, TENON_OP_ADD, NULL, results, results, work);
}

const rule recurrence_rules[] = {
    {"SSM_SCAN", ssm_scan, 7, 1, 0},
    {"GATED_DELTA_NET", gated_delta, 6, 1, 0},
    {"RWKV_WKV6", rwkv_wkv6, 6, 0, 0},
    {"RWKV_WKV7", rwkv_wkv7, 7, 0, 0},
    {"GATED_LINEAR_ATTN", gated_linear_attention, 5, 1, 0},
    {0},
};
