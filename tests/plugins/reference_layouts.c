/* Strides and thread counts change nothing, and empty tensors succeed. This samples each
 * family of ops over rows; the oracle tests give scattered tensors to every op. */
#include "reference.h"

/* Rows are longer than the plugin converts at once, and make several tasks. */
enum { WIDTH = 259, HEIGHT = 19, HEADS = 3, BATCHES = 2 };

static const tenon_norm_params norm = {sizeof norm, .epsilon = 1e-5f};
static const tenon_softmax_params softmax = {sizeof softmax, .scale = 2, .max_bias = 8};
static const tenon_rope_params rope = {sizeof rope, .dimensions = 256, .base = 1e4f,
                                       .frequency_scale = 1, .magnitude = 1};
static const tenon_attention_params attention = {sizeof attention, TENON_ATTENTION_CAUSAL,
                                                 .scale = 0.1f};
static const tenon_diagonal_mask_params diagonal = {sizeof diagonal, 7, -2};
static const tenon_scale_params scale = {sizeof scale, 3, 1};
static const tenon_clamped_swiglu_params clamped = {sizeof clamped, 1.702f, .limit = 0.5f};

/* The first `floats` inputs have one shape. An op on rows or positions also gets its integers. */
static const struct op_case {
    uint32_t op;
    int floats;
    const void *params;
} cases[] = {
    {TENON_OP_COPY, 1, NULL},
    {TENON_OP_GET_ROWS, 1, NULL},
    {TENON_OP_SET_ROWS, 1, NULL},
    {TENON_OP_ADD, 2, NULL},
    {TENON_OP_MUL, 2, NULL},
    {TENON_OP_SILU, 1, NULL},
    {TENON_OP_GELU, 1, NULL},
    {TENON_OP_SWIGLU, 2, NULL},
    {TENON_OP_NORM, 1, &norm},
    {TENON_OP_RMS_NORM, 1, &norm},
    {TENON_OP_SOFTMAX, 2, &softmax},
    {TENON_OP_ROPE, 1, &rope},
    {TENON_OP_MATMUL, 2, NULL},
    {TENON_OP_ATTENTION, 3, &attention},
    {TENON_OP_DIAGONAL_MASK, 1, &diagonal},
    {TENON_OP_SCALE, 1, &scale},
    {TENON_OP_CLAMPED_SWIGLU, 2, &clamped},
    {TENON_OP_L2_NORM, 1, &norm},
    {TENON_OP_LOG_SOFTMAX, 1, NULL},
    {TENON_OP_SUM_ROWS, 1, NULL},
    {TENON_OP_MAX_ROWS, 1, NULL},
};
enum { CASES = sizeof cases / sizeof *cases };

/* Each row counts down to 0. */
static tenon_operand countdown(struct shape shape) {
    tenon_operand x = zeros(I32, shape);
    for (int64_t i = 0; i < tenon_elements(&x); i++) {
        ((int32_t *)x.memory)[i] = (int32_t)(x.shape[0] - 1 - i % x.shape[0]);
    }
    return x;
}

static struct inputs inputs_for(const struct op_case *test, int64_t height) {
    static const uint32_t types[] = {F16, F32, BF16};
    struct inputs inputs = {0};
    for (int i = 0; i < test->floats; i++) {
        inputs.x[i] = noise(types[i % 3], SHAPE(WIDTH, height, HEADS, BATCHES), i + 1);
    }
    if (test->op == TENON_OP_GET_ROWS || test->op == TENON_OP_SET_ROWS) {
        inputs.x[1] = countdown(SHAPE(height, HEADS, BATCHES));
    } else if (test->op == TENON_OP_ROPE) {
        inputs.x[1] = countdown(SHAPE(HEADS));
    }
    return inputs;
}

static struct shape result_shape(const struct op_case *test, int64_t height) {
    if (test->op == TENON_OP_SUM_ROWS || test->op == TENON_OP_MAX_ROWS) {
        return SHAPE(1, height, HEADS, BATCHES);
    }
    return SHAPE(test->op == TENON_OP_MATMUL ? height : WIDTH, height, HEADS, BATCHES);
}

/* The values of `x` in new memory, with these strides and this offset, both counted in values. */
static tenon_operand relaid(tenon_operand x, const int64_t *strides, int64_t offset) {
    int64_t bytes = tenon_type(x.type)->block_bytes;
    tenon_operand y = x;
    for (int d = 0; d < TENON_RANK; d++) {
        y.strides[d] = strides[d] * bytes;
    }
    y.offset = (uint64_t)(offset * bytes);
    y.memory = zeros(x.type, SHAPE(offset + (int64_t)tenon_span(&y) / bytes)).memory;
    for (int64_t i = 0; i < tenon_elements(&x); i++) {
        char *to = tenon_row_at(&y, 0, 0, 0);
        const char *from = tenon_row_at(&x, 0, 0, 0);
        for (int64_t d = 0, rest = i; d < TENON_RANK; rest /= x.shape[d++]) {
            to += rest % x.shape[d] * y.strides[d];
            from += rest % x.shape[d] * x.strides[d];
        }
        memcpy(to, from, (size_t)bytes);
    }
    return y;
}

/* Outermost first, with gaps, at an odd offset. */
static tenon_operand transposed(tenon_operand x) {
    const int64_t *n = x.shape;
    return relaid(x, (const int64_t[]){2 * n[1] * n[2] * n[3], 2 * n[2] * n[3], 2 * n[3], 2}, 1);
}

static void assert_gives(const struct op_case *test, const struct inputs *inputs,
                         const float *wanted) {
    tenon_operand output = transposed(constant(F32, result_shape(test, HEIGHT), NAN));
    ASSERT_OK(run_op(test->op, test->params, inputs, output));
    ck_assert_double_eq(relative_error(values_of(output), wanted, (size_t)tenon_elements(&output)),
                        0);
}

START_TEST(transposed_views_give_the_same) {
    const struct op_case *test = &cases[_i];
    struct inputs inputs = inputs_for(test, HEIGHT);
    float *wanted = compute(test->op, test->params, &inputs, result_shape(test, HEIGHT));
    for (tenon_operand *x = inputs.x; x->memory; x++) {
        *x = transposed(*x);
    }
    assert_gives(test, &inputs, wanted);
}
END_TEST

START_TEST(broadcast_views_give_the_same) {
    const struct op_case *test = &cases[_i];
    struct inputs views = inputs_for(test, HEIGHT), copies = views;
    for (int i = 0; i < test->floats; i++) {
        const int64_t *n = views.x[i].shape;
        views.x[i].strides[(i + 1) % 3] = 0;
        copies.x[i] =
            relaid(views.x[i], (const int64_t[]){1, n[0], n[0] * n[1], n[0] * n[1] * n[2]}, 0);
    }
    assert_gives(test, &views,
                 compute(test->op, test->params, &copies, result_shape(test, HEIGHT)));
}
END_TEST

START_TEST(thread_counts_give_the_same) {
    const struct op_case *test = &cases[_i];
    struct inputs inputs = inputs_for(test, HEIGHT);
    rig.threads = 1;
    float *wanted = compute(test->op, test->params, &inputs, result_shape(test, HEIGHT));
    for (rig.threads = 3; rig.threads <= 8; rig.threads += 5) {
        assert_gives(test, &inputs, wanted);
    }
}
END_TEST

START_TEST(a_dimension_of_zero_succeeds) {
    const struct op_case *test = &cases[_i];
    struct inputs inputs = inputs_for(test, 0);
    ASSERT_OK(run_op(test->op, test->params, &inputs, zeros(F32, result_shape(test, 0))));
}
END_TEST

TCase *layout_tests(void) {
    TCase *tests = rig_case("layouts");
    tcase_add_loop_test(tests, transposed_views_give_the_same, 0, CASES);
    tcase_add_loop_test(tests, broadcast_views_give_the_same, 0, CASES);
    tcase_add_loop_test(tests, thread_counts_give_the_same, 0, CASES);
    tcase_add_loop_test(tests, a_dimension_of_zero_succeeds, 0, CASES);
    return tests;
}
