#include "rule.h"

#include <float.h>
#include <math.h>

enum {
    ROPE_ADJACENT = 0,
    ROPE_HALVES = 2,
    ROPE_SECTIONS = 8,
    ROPE_AXIAL = 24,
    ROPE_INTERLEAVED = 40
};

static void norm(translation *t) {
    tenon_norm_params params = {sizeof params, float_word(t, 0)};
    EMIT(t, t->op, &params, t->out, t->in[0]);
}

/* `groups` runs of `channels` each, from channel `first` of dense images, as rows. */
static value channel_groups(translation *t, value x, int64_t first, int64_t channels,
                            int64_t groups) {
    const int64_t *n = x.layout.shape;
    int64_t area = n[0] * n[1];
    value rows = sliced(reshaped(t, x, area * n[2], 1, n[3], 1), 0, first * area, channels * area);
    return restrided(rows, 1, groups, channels * area * rows.layout.strides[0]);
}

/* The last group is smaller where the groups do not divide the channels. */
static void group_norm(translation *t) {
    int64_t channels = t->out.layout.shape[2], groups = t->words[0] > 0 ? t->words[0] : 1;
    int64_t size = (channels + groups - 1) / groups, whole = channels / size,
            rest = channels % size;
    tenon_norm_params params = {sizeof params, float_word(t, 1)};
    EMIT(t, TENON_OP_NORM, &params, channel_groups(t, t->out, 0, size, whole),
         channel_groups(t, t->in[0], 0, size, whole));
    EMIT(t, TENON_OP_NORM, &params, channel_groups(t, t->out, whole * size, rest, 1),
         channel_groups(t, t->in[0], whole * size, rest, 1));
}

static void softmax(translation *t) {
    tenon_softmax_params params = {sizeof params, float_word(t, 0), float_word(t, 1)};
    EMIT(t, TENON_OP_SOFTMAX, &params, t->out, t->in[0],
         trimmed(t->in[1], 1, t->out.layout.shape[1]), t->in[2]);
}

/* Words 11 to 14 are the sections. Returns the positions, which then have a row for each. */
static value read_sections(translation *t, tenon_rope_params *params) {
    int mode = t->words[2];
    if (mode == ROPE_ADJACENT || mode == ROPE_HALVES) {
        return t->in[1];
    }
    refuse_if(t, mode != ROPE_SECTIONS && mode != ROPE_AXIAL && mode != ROPE_INTERLEAVED,
              "the mode is unknown");
    for (int i = 0; i < TENON_ROPE_SECTIONS; i++) {
        params->sections[i] = (uint32_t)t->words[11 + i];
        refuse_if(t, mode == ROPE_AXIAL && i > 0 && params->sections[i] && !params->sections[i - 1],
                  "ggml does not start an axis again after an empty one");
    }
    params->flags |= mode == ROPE_AXIAL         ? TENON_ROPE_AXIAL
                     : mode == ROPE_INTERLEAVED ? TENON_ROPE_INTERLEAVED
                                                : 0;
    params->dimensions *= mode == ROPE_AXIAL ? 2 : 1; /* there, ggml counts pairs */
    return reshaped(t, t->in[1], t->in[0].layout.shape[2], TENON_ROPE_SECTIONS, 1, 1);
}

static void emit_rope(translation *t, uint32_t flags) {
    if (t->words[1] == 0) { /* as in the node by which llama.cpp places the frequencies' factors */
        emit_copy(t, t->out, t->in[0]);
        return;
    }
    refuse_if(t, t->words[0], "it counts past tokens");
    tenon_rope_params params = {
        .size = sizeof params,
        .dimensions = (uint32_t)t->words[1],
        .pairing = t->words[2] == ROPE_ADJACENT ? TENON_ROPE_ADJACENT : TENON_ROPE_HALVES,
        .flags = flags | (t->words[3] ? TENON_ROPE_YARN_EXACT : 0),
        .offset = (uint32_t)t->words[15],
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
    } else { /* then it changes nothing, and a 1.0 plugin can have the node */
        params.flags &= ~(uint32_t)TENON_ROPE_YARN_EXACT;
    }
    if (params.yarn_context == 0) { /* both bounds are then far below the first pair */
        params.yarn_context = 1;
        params.yarn_beta_fast = params.yarn_beta_slow = FLT_MAX;
    }
    value positions = read_sections(t, &params);
    EMIT(t, TENON_OP_ROPE, &params, t->out, t->in[0], positions,
         trimmed(t->in[2], 0, params.dimensions / 2));
}

static void rope(translation *t) {
    emit_rope(t, 0);
}

static void rope_back(translation *t) {
    emit_rope(t, TENON_ROPE_INVERSE);
}

static value sum_rows(translation *t) {
    value sums = temporary_like(t, sliced(t->in[0], 0, 0, 1), TENON_TYPE_F32);
    EMIT(t, TENON_OP_SUM_ROWS, NULL, sums, t->in[0]);
    return sums;
}

/* ggml defines it only for dense rows. */
static void sum(translation *t) {
    refuse_if(t, !tenon_has_dense_rows(&t->in[0].layout), "its rows are not dense");
    value sums = reshaped(t, sum_rows(t), tenon_rows(&t->in[0].layout), 1, 1, 1);
    EMIT(t, TENON_OP_SUM_ROWS, NULL, t->out, sums);
}

static void mean(translation *t) {
    emit_scale(t, t->out, sum_rows(t), 1 / (float)t->in[0].layout.shape[0]);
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
    {"ROPE", rope, 3, 16, 0},
    {"ROPE_BACK", rope_back, 3, 16, 0},
    {"CUMSUM", emit_alike, 1, 0, TENON_OP_CUMSUM},
    {"SUM_ROWS", emit_alike, 1, 0, TENON_OP_SUM_ROWS},
    {"SUM", sum, 1, 0, 0},
    {"MEAN", mean, 1, 0, 0},
    {"ARGSORT", argsort, 1, 1, 0},
    {"TOP_K", top_k, 1, 0, 0},
    {"ARGMAX", argmax, 1, 0, 0},
    {0},
};
