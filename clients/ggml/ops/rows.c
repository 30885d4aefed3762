#include "rule.h"

#include <math.h>

enum { ROPE_ADJACENT = 0, ROPE_HALVES = 2 };

static void norm(translation *t) {
    tenon_norm_params params = {sizeof params, float_word(t, 0)};
    EMIT(t, t->op, &params, t->out, t->in[0]);
}

/* Only groups of one size: otherwise the count of values differs, and reshaping refuses. */
static void group_norm(translation *t) {
    const int64_t *n = t->out.layout.shape;
    int64_t groups = t->words[0] > 0 ? t->words[0] : 1, length = n[0] * n[1] * (n[2] / groups);
    tenon_norm_params params = {sizeof params, float_word(t, 1)};
    EMIT(t, TENON_OP_NORM, &params, reshaped(t, t->out, length, groups, n[3], 1),
         reshaped(t, t->in[0], length, groups, n[3], 1));
}

static void softmax(translation *t) {
    tenon_softmax_params params = {sizeof params, float_word(t, 0), float_word(t, 1)};
    EMIT(t, TENON_OP_SOFTMAX, &params, t->out, t->in[0],
         trimmed(t->in[1], 1, t->out.layout.shape[1]), t->in[2]);
}

static void rope(translation *t) {
    t->is_refused |=
        t->words[0] || t->words[3] || (t->words[2] != ROPE_ADJACENT && t->words[2] != ROPE_HALVES);
    tenon_rope_params params = {
        .size = sizeof params,
        .dimensions = (uint32_t)t->words[1],
        .pairing = t->words[2] == ROPE_HALVES ? TENON_ROPE_HALVES : TENON_ROPE_ADJACENT,
        .yarn_context = (uint32_t)t->words[4],
        .base = float_word(t, 5),
        .frequency_scale = float_word(t, 6),
        .yarn_mix = float_word(t, 7),
        .magnitude = float_word(t, 8),
        .yarn_beta_fast = float_word(t, 9),
        .yarn_beta_slow = float_word(t, 10),
    };
    if (params.yarn_mix != 0) {
        params.magnitude *= 1 + 0.1f * logf(1 / params.frequency_scale);
    }
    EMIT(t, TENON_OP_ROPE, &params, t->out, t->in[0], t->in[1],
         trimmed(t->in[2], 0, params.dimensions / 2));
}

static value sum_rows(translation *t) {
    value sums = temporary_like(t, sliced(t->in[0], 0, 0, 1), TENON_TYPE_F32);
    EMIT(t, TENON_OP_SUM_ROWS, NULL, sums, t->in[0]);
    return sums;
}

/* ggml defines it only for dense rows. */
static void sum(translation *t) {
    t->is_refused |= !tenon_has_dense_rows(&t->in[0].layout);
    value sums = reshaped(t, sum_rows(t), tenon_rows(&t->in[0].layout), 1, 1, 1);
    EMIT(t, TENON_OP_SUM_ROWS, NULL, t->out, sums);
}

static void mean(translation *t) {
    tenon_scale_params params = {sizeof params, 1 / (float)t->in[0].layout.shape[0], 0};
    EMIT(t, TENON_OP_SCALE, &params, t->out, sum_rows(t));
}

static void sort_into(translation *t, value out, uint32_t order) {
    tenon_argsort_params params = {sizeof params, order, (uint32_t)out.layout.shape[0]};
    EMIT(t, TENON_OP_ARGSORT, &params, out, t->in[0]);
}

/* ggml numbers the two orders as Tenon does. */
static void argsort(translation *t) {
    sort_into(t, t->out, (uint32_t)t->words[0]);
}

static void top_k(translation *t) {
    sort_into(t, t->out, TENON_DESCENDING);
}

static void argmax(translation *t) {
    sort_into(t, permuted(t->out, 1, 0, 2, 3), TENON_DESCENDING);
}

const rule row_rules[] = {
    {"NORM", norm, 1, 1, TENON_OP_NORM},
    {"RMS_NORM", norm, 1, 1, TENON_OP_RMS_NORM},
    {"L2_NORM", norm, 1, 1, TENON_OP_L2_NORM},
    {"GROUP_NORM", group_norm, 1, 2, 0},
    {"SOFT_MAX", softmax, 3, 2, 0},
    {"ROPE", rope, 3, 11, 0},
    {"SUM_ROWS", emit_alike, 1, 0, TENON_OP_SUM_ROWS},
    {"SUM", sum, 1, 0, 0},
    {"MEAN", mean, 1, 0, 0},
    {"ARGSORT", argsort, 1, 1, 0},
    {"TOP_K", top_k, 1, 0, 0},
    {"ARGMAX", argmax, 1, 0, 0},
    {0},
};
