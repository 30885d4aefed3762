#include "rule.h"

#include <math.h>

static value shaped_like(translation *t, value x, value model) {
    const int64_t *n = model.layout.shape;
    return reshaped(t, x, n[0], n[1], n[2], n[3]);
}

static bool can_be_shaped_like(value x, value model) {
    return tenon_is_dense(&x.layout) &&
           model.layout.shape[0] % tenon_type(x.layout.type)->block_length == 0;
}

/* Whether Tenon would choose ggml's codes. For most types it searches for better ones. In q8_0 the
 * two break ties differently, which 16-bit values often are. */
static bool encodes_like_ggml(uint32_t from, uint32_t to) {
    switch (to) {
    case TENON_TYPE_Q4_0:
    case TENON_TYPE_Q4_1:
    case TENON_TYPE_Q5_0:
    case TENON_TYPE_Q5_1:
        return true;
    default:
        return from == to || tenon_type(to)->block_length == 1 ||
               (to == TENON_TYPE_Q8_0 && from == TENON_TYPE_F32);
    }
}

/* ggml copies in index order between any two shapes with as many values. */
static void copy(translation *t) {
    value from = t->in[0], to = t->out;
    t->is_unlike_ggml = !encodes_like_ggml(from.layout.type, to.layout.type);
    if (tenon_same_shape(&from.layout, &to.layout)) {
        emit_copy(t, to, from);
    } else if (can_be_shaped_like(to, from)) {
        emit_copy(t, shaped_like(t, to, from), from);
    } else if (can_be_shaped_like(from, to)) {
        emit_copy(t, to, shaped_like(t, from, to));
    } else {
        bool splits_blocks = to.layout.shape[0] % tenon_type(from.layout.type)->block_length != 0;
        value dense = temporary_like(t, from, splits_blocks ? TENON_TYPE_F32 : from.layout.type);
        emit_copy(t, dense, from);
        emit_copy(t, to, shaped_like(t, dense, to));
    }
}

/* The third source is the destination. */
static void set_rows(translation *t) {
    t->is_unlike_ggml = !encodes_like_ggml(t->in[0].layout.type, t->out.layout.type);
    EMIT(t, TENON_OP_SET_ROWS, NULL, t->out, t->in[0], t->in[1]);
}

static void fill_with(translation *t, float number) {
    tenon_fill_params params = {sizeof params, number, 0};
    emit(t, TENON_OP_FILL, &params, t->out, NULL, 0);
}

static void fill(translation *t) {
    fill_with(t, float_word(t, 0));
}

static void concat(translation *t) {
    int dimension = t->words[0] & (TENON_RANK - 1);
    t->is_refused |= dimension != t->words[0];
    int64_t seam = t->in[0].layout.shape[dimension], rest = t->in[1].layout.shape[dimension];
    emit_copy(t, sliced(t->out, dimension, 0, seam), t->in[0]);
    emit_copy(t, sliced(t->out, dimension, seam, rest), t->in[1]);
}

/* The words are the zeros before and after, for each dimension. */
static void pad(translation *t) {
    value inside = t->out;
    for (size_t d = 0; d < TENON_RANK; d++) {
        t->is_refused |= t->words[2 * d] < 0 || t->words[2 * d + 1] < 0;
        inside = sliced(inside, (int)d, t->words[2 * d], t->in[0].layout.shape[d]);
    }
    fill_with(t, 0);
    emit_copy(t, inside, t->in[0]);
}

/* The words are three strides and an offset into the result, and whether that is the first source
 * already. Returns that part of the result. */
static value start_patch(translation *t) {
    value patch = t->out;
    memcpy(patch.layout.shape, t->in[1].layout.shape, sizeof patch.layout.shape);
    for (int d = 1; d < TENON_RANK; d++) {
        patch.layout.strides[d] = t->words[d - 1];
    }
    patch.offset = (uint64_t)t->words[3];
    if (!t->words[4]) {
        emit_copy(t, t->out, t->in[0]);
    }
    return patch;
}

static void set(translation *t) {
    emit_copy(t, start_patch(t), t->in[1]);
}

static void accumulate(translation *t) {
    value patch = start_patch(t);
    EMIT(t, TENON_OP_ADD, NULL, patch, patch, t->in[1]);
}

static void mask_with(translation *t, float number) {
    tenon_diagonal_mask_params params = {sizeof params, t->words[0], number};
    EMIT(t, TENON_OP_DIAGONAL_MASK, &params, t->out, t->in[0]);
}

static void mask_with_infinity(translation *t) {
    mask_with(t, -INFINITY);
}

static void mask_with_zero(translation *t) {
    mask_with(t, 0);
}

const rule moving_rules[] = {
    {"CPY", copy, 2, 0, 0},
    {"CONT", copy, 1, 0, 0},
    {"DUP", copy, 1, 0, 0},
    {"GET_ROWS", emit_alike, 2, 0, TENON_OP_GET_ROWS},
    {"SET_ROWS", set_rows, 3, 0, 0},
    {"FILL", fill, 1, 1, 0},
    {"REPEAT", emit_alike, 1, 0, TENON_OP_REPEAT},
    {"CONCAT", concat, 2, 1, 0},
    {"PAD", pad, 1, 8, 0},
    {"SET", set, 2, 5, 0},
    {"ACC", accumulate, 2, 5, 0},
    {"DIAG_MASK_INF", mask_with_infinity, 1, 1, 0},
    {"DIAG_MASK_ZERO", mask_with_zero, 1, 1, 0},
    {0},
};
