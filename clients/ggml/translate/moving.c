#include "rule.h"

#include <math.h>

static bool can_be_shaped_like(value x, value model) {
    return tenon_is_dense(&x.layout) &&
           model.layout.shape[0] % tenon_type(x.layout.type)->block_length == 0;
}

/* Whether Tenon would choose ggml's codes. For most types it searches for better ones. For the
 * rest, ggml breaks ties in ways that depend on its build, and 16-bit values often are ties. */
static bool encodes_like_ggml(uint32_t from, uint32_t to) {
    switch (to) {
    case TENON_TYPE_Q2_0:
    case TENON_TYPE_Q4_0:
    case TENON_TYPE_Q4_1:
    case TENON_TYPE_Q5_0:
    case TENON_TYPE_Q5_1:
    case TENON_TYPE_Q8_0:
        return from == to || from == TENON_TYPE_F32;
    default:
        return from == to || to == TENON_TYPE_Q1_0 || tenon_type(to)->block_length == 1;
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
        value dense = dense_copy(t, from, splits_blocks ? TENON_TYPE_F32 : from.layout.type);
        emit_copy(t, to, shaped_like(t, dense, to));
    }
}

/* The third source is the destination. */
static void set_rows(translation *t) {
    t->is_unlike_ggml = !encodes_like_ggml(t->in[0].layout.type, t->out.layout.type);
    EMIT(t, TENON_OP_SET_ROWS, NULL, t->out, t->in[0], t->in[1]);
}

static void fill(translation *t) {
    emit_fill(t, t->out, float_word(t, 0), 0);
}

/* The words are the start, the end and the step. */
static void arange(translation *t) {
    emit_fill(t, t->out, float_word(t, 0), float_word(t, 2));
}

static void concat(translation *t) {
    int dimension = t->words[0] & (TENON_RANK - 1);
    refuse_if(t, dimension != t->words[0], "the dimension is unknown");
    int64_t seam = t->in[0].layout.shape[dimension], rest = t->in[1].layout.shape[dimension];
    emit_copy(t, sliced(t->out, dimension, 0, seam), t->in[0]);
    emit_copy(t, sliced(t->out, dimension, seam, rest), t->in[1]);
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

/* Word 0 says what is kept. The upper part is the lower one of the transpose. */
static void triangle(translation *t) {
    enum { UPPER_WITH_DIAGONAL, UPPER, LOWER_WITH_DIAGONAL, LOWER };
    int kind = t->words[0], across = kind <= UPPER;
    refuse_if(t, kind < UPPER_WITH_DIAGONAL || kind > LOWER, "the kind of triangle is unknown");
    tenon_diagonal_mask_params params = {sizeof params, kind == UPPER || kind == LOWER ? -1 : 0, 0};
    EMIT(t, TENON_OP_DIAGONAL_MASK, &params, permuted(t->out, across, !across, 2, 3),
         permuted(t->in[0], across, !across, 2, 3));
}

static void diagonal(translation *t) {
    const tenon_operand *square = &t->out.layout;
    emit_fill(t, t->out, 0, 0);
    value line = restrided(sliced(t->out, 1, 0, 1), 0, square->shape[0],
                           square->strides[0] + square->strides[1]);
    emit_copy(t, line, t->in[0]);
}

static void sparse_mask(translation *t) {
    emit(t, TENON_OP_SPARSE_MASK, NULL, t->out, t->in, 5);
}

const rule moving_rules[] = {
    {"CPY", copy, 2, 0, 0},
    {"CONT", copy, 1, 0, 0},
    {"DUP", copy, 1, 0, 0},
    {"GET_ROWS", emit_alike, 2, 0, TENON_OP_GET_ROWS},
    {"SET_ROWS", set_rows, 3, 0, 0},
    {"FILL", fill, 1, 1, 0},
    {"ARANGE", arange, 0, 3, 0},
    {"REPEAT", emit_alike, 1, 0, TENON_OP_REPEAT},
    {"CONCAT", concat, 2, 1, 0},
    {"SET", set, 2, 5, 0},
    {"ACC", accumulate, 2, 5, 0},
    {"DIAG_MASK_INF", mask_with_infinity, 1, 1, 0},
    {"DIAG_MASK_ZERO", mask_with_zero, 1, 1, 0},
    {"TRI", triangle, 1, 1, 0},
    {"DIAG", diagonal, 1, 0, 0},
    {"GET_REL_POS", emit_alike, 1, 0, TENON_OP_GET_RELATIVE},
    {"TOP_K_MASK", sparse_mask, 5, 0, 0},
    {0},
};
