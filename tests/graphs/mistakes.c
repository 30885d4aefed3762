/* What the shape rules and the builders say about bad arguments. */
#include "application.h"

#include <math.h>

enum { F32 = TENON_TYPE_F32, F16 = TENON_TYPE_F16, I32 = TENON_TYPE_I32, Q8_0 = TENON_TYPE_Q8_0 };

static void set_up(void) {
    open_application(NULL);
}

static tenon_tensor *f32(int64_t n0, int64_t n1) {
    return blank(F32, n0, n1, 1, 1);
}

static tenon_tensor *i32(int64_t n0, int64_t n1) {
    return blank(I32, n0, n1, 1, 1);
}

static tenon_tensor *quantized(void) {
    return blank(Q8_0, 32, 1, 1, 1);
}

static void refused(const tenon_tensor *result, const char *message) {
    ASSERT_FAILS(tenon_graph_status(graph, &test_error), TENON_INVALID, message);
    ck_assert_ptr_null(result);
    restart_graph();
}

static tenon_tensor *on_zeros(uint32_t op, const void *params, uint32_t input_count) {
    tenon_tensor *inputs[] = {f32(4, 2), f32(4, 2)};
    return tenon_graph_op(graph, op, params, inputs, input_count, NULL);
}

START_TEST(moving) {
    refused(tenon_fill(graph, NULL, 1), "fill #0: it needs a destination");
    refused(tenon_fill(graph, quantized(), 1), "the destination is quantized");
    refused(tenon_repeat(graph, quantized(), 64, 1, 1, 1), "the input is quantized");
    refused(tenon_repeat(graph, f32(2, 3), 4, 4, 1, 1), "does not repeat to fill");
    refused(tenon_repeat(graph, f32(0, 1), 4, 1, 1, 1), "does not repeat to fill");
    refused(tenon_repeat(graph, f32(2, 1), -2, 1, 1, 1), "negative");
    tenon_tensor *x = f32(2, 1);
    refused(tenon_graph_op(graph, TENON_OP_REPEAT, NULL, &x, 1, i32(4, 1)), "the types differ");
    refused(tenon_transpose(graph, quantized()), "not a whole number of blocks");
    refused(tenon_concat(graph, f32(2, 3), f32(2, 3), 4), "concat needs");
    refused(tenon_concat(graph, f32(2, 3), f32(2, 4), 0), "concat needs");
    refused(tenon_concat(graph, f32(2, 3), i32(2, 3), 0), "concat needs");
    refused(tenon_pad(graph, quantized(), NULL, NULL), "quantized");
    const uint32_t most[] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
    refused(tenon_pad(graph, f32(1, 1), most, most), "too large");
    refused(tenon_accumulate(graph, f32(4, 2), f32(3, 1)), "does not repeat to fill");
    refused(tenon_diag(graph, f32(3, 2)), "diag needs one row");
    refused(tenon_diagonal_mask(graph, i32(3, 3), 0, 0), "not float");
}
END_TEST

START_TEST(windows_and_relative_positions) {
    refused(tenon_window_partition(graph, f32(2, 4), 0), "a side above 0");
    refused(tenon_window_partition(graph, f32(2, 4), UINT32_MAX), "too large");
    refused(tenon_window_merge(graph, blank(F32, 2, 3, 2, 4), 6, 6), "square windows");
    refused(tenon_window_merge(graph, blank(F32, 2, 3, 3, 4), 7, 6), "whole images");
    refused(tenon_window_merge(graph, blank(F32, 2, 1, 1, 4), UINT32_MAX, UINT32_MAX),
            "whole images");
    refused(tenon_get_relative(graph, f32(2, 4)), "an odd number of rows");
    refused(tenon_get_relative(graph, blank(F32, 2, 3, 2, 1)), "not one matrix");
    refused(tenon_add_relative(graph, f32(6, 4), f32(2, 4), f32(2, 4)), "add_relative needs");
    refused(tenon_add_relative(graph, f32(6, 4), f32(2, 4), f32(3, 2)), "add_relative needs");
}
END_TEST

START_TEST(elementwise) {
    refused(tenon_add(graph, i32(4, 1), f32(4, 1), NULL), "add needs float or quantized");
    refused(tenon_add(graph, quantized(), f32(32, 1), f32(32, 2)), "the shapes differ");
    refused(tenon_add_id(graph, f32(4, 2), f32(4, 5), i32(3, 1), NULL), "one id for each row");
    refused(tenon_add_id(graph, f32(4, 2), f32(4, 5), f32(2, 1), NULL), "not i32 or i64");
    refused(tenon_scale(graph, f32(4, 1), INFINITY, 0), "not finite");
    refused(tenon_clamp(graph, f32(4, 1), 2, 1), "the low limit is above the high one");
    refused(tenon_clamp(graph, f32(4, 1), NAN, 1), "NaN");
    refused(on_zeros(TENON_OP_CLAMP, NULL, 1), "its parameters are missing");
    tenon_leaky_relu_params leak = {sizeof leak, NAN};
    refused(on_zeros(TENON_OP_LEAKY_RELU, &leak, 1), "the slope is not finite");
    tenon_clamped_swiglu_params flat = {sizeof flat, 0, .limit = 7},
                                crossed = {sizeof crossed, 1, .limit = -1};
    refused(on_zeros(TENON_OP_CLAMPED_SWIGLU, &flat, 2), "alpha is not positive");
    refused(on_zeros(TENON_OP_CLAMPED_SWIGLU, &crossed, 2), "the limit is negative");
    refused(tenon_binary(graph, TENON_OP_REGLU, f32(4, 2), f32(4, 1)), "the shapes differ");
}
END_TEST

START_TEST(rows) {
    refused(tenon_unary(graph, TENON_OP_HADAMARD, f32(12, 1)), "not a power of two");
    refused(tenon_sum(graph, i32(4, 1)), "not float");
    refused(tenon_mean(graph, i32(0, 1)), "not float");
    refused(tenon_argsort(graph, f32(4, 1), 2), "the order is unknown");
    refused(tenon_argsort(graph, f32(INT64_C(1) << 31, 0), 0), "too long for i32");
    refused(tenon_top_k(graph, f32(4, 1), 5), "the count is more than a row has");
    refused(tenon_argmax(graph, f32(0, 2)), "argmax needs rows that are not empty");
    refused(tenon_group_norm(graph, f32(4, 4), 0, 0), "at least one group");
    refused(tenon_group_norm(graph, f32(4, 4), 1, -1), "epsilon is negative");
}
END_TEST

static tenon_tensor *mixture(tenon_tensor *x, tenon_tensor *ids) {
    tenon_tensor *inputs[] = {blank(F16, 8, 5, 4, 1), x, ids};
    return tenon_graph_op(graph, TENON_OP_MATMUL_ID, NULL, inputs, 3, NULL);
}

START_TEST(products) {
    refused(mixture(f32(7, 1), i32(2, 1)), "the row lengths differ");
    refused(mixture(f32(8, 1), f32(2, 1)), "not one row of i32 for each token");
    refused(mixture(f32(8, 1), i32(2, 3)), "not one row of i32 for each token");
    refused(mixture(f32(8, 3), i32(2, 1)), "neither one column nor one for each id");
    refused(mixture(blank(F32, 8, 1, 1, 2), i32(2, 1)), "a fourth dimension");
    refused(tenon_outer_product(graph, f32(4, 2), f32(4, 3)), "as many rows");
}
END_TEST

#define NODE(op, params, ...)                                                                      \
    tenon_graph_op(graph, TENON_OP_##op, params, (tenon_tensor *[]){__VA_ARGS__},                  \
                   sizeof((tenon_tensor *[]){__VA_ARGS__}) / sizeof(tenon_tensor *), NULL)

static tenon_tensor *paged(uint32_t flags, tenon_tensor *table, tenon_tensor *lengths) {
    tenon_attention_params params = {sizeof params, flags, .scale = 1};
    return NODE(PAGED_ATTENTION, &params, f32(4, 1), f32(4, 9), f32(4, 9), NULL, NULL, table,
                lengths);
}

START_TEST(sparse_attention) {
    refused(paged(0, i32(3, 2), NULL), "not one row of i32 for each sequence");
    refused(paged(0, NULL, i32(1, 1)), "the table is missing");
    refused(paged(0, i32(3, 1), i32(2, 1)), "not one i32 for each sequence");
    refused(paged(TENON_ATTENTION_VALID_LENGTH, i32(3, 1), NULL), "an input, not a flag");
    refused(NODE(KEY_SCORES, NULL, f32(4, 2), f32(4, 9), f32(2, 2)), "for each head and query");
    refused(NODE(KEY_SCORES, NULL, f32(4, 2), f32(5, 9), f32(1, 2)), "the row lengths differ");
    refused(NODE(SPARSE_MASK, NULL, f32(9, 2), f32(3, 2)), "the picks are not i32");
    refused(NODE(SPARSE_MASK, NULL, f32(9, 3), i32(3, 2)), "does not repeat to fill");
    refused(NODE(SPARSE_MASK, NULL, f32(9, 2), i32(3, 2), f32(5, 1)), "the scores are not");
    refused(NODE(SPARSE_MASK, NULL, f32(9, 2), i32(3, 2), f32(5, 2), i32(2, 4)), "the members");
    refused(NODE(SPARSE_MASK, NULL, f32(9, 2), i32(3, 2), NULL, NULL, i32(1, 3)), "extra cells");
}
END_TEST

static tenon_tensor *rotated(uint32_t flags, uint32_t offset, uint32_t pairs, int64_t positions) {
    tenon_rope_params params = {sizeof params,        .dimensions = 4,    .base = 10,
                                .frequency_scale = 1, .magnitude = 1,     .flags = flags,
                                .offset = offset,     .sections = {pairs}};
    return NODE(ROPE, &params, f32(6, 1), i32(1, positions));
}

START_TEST(rotations) {
    refused(rotated(0, 3, 0, 1), "dimensions");
    refused(rotated(16, 0, 0, 1), "a flag is unknown");
    refused(rotated(TENON_ROPE_AXIAL, 0, 0, 1), "a flag needs sections");
    refused(rotated(TENON_ROPE_AXIAL | TENON_ROPE_INTERLEAVED, 0, 2, 4), "cannot be interleaved");
    refused(rotated(0, 0, 7, 4), "more pairs than a row has values");
    refused(rotated(0, 0, 2, 1), "for each token and section");
}
END_TEST

static tenon_tensor *delta(uint32_t snapshots, int64_t gate, int64_t state) {
    tenon_recurrence_params params = {sizeof params, snapshots};
    tenon_tensor *row = blank(F32, 4, 1, 2, 1);
    return NODE(GATED_DELTA, &params, row, row, row, blank(F32, gate, 1, 2, 1),
                blank(F32, 1, 1, 2, 1), f32(4, state));
}

START_TEST(recurrences_and_mixtures) {
    refused(delta(2, 1, 4), "the snapshots are not fewer than the tokens");
    refused(delta(0, 3, 4), "the gate is not");
    refused(delta(0, 4, 5), "the states are not");
    refused(NODE(MIX_ROWS, NULL, f32(8, 3), f32(2, 1)), "one value for each row");
    refused(NODE(MIX_ROWS, NULL, f32(8, 3), f32(3, 2), f32(8, 3)), "the base has another shape");
    tenon_sinkhorn_params none = {sizeof none, 0, 0}, one = {sizeof one, 1, 0};
    refused(NODE(SINKHORN, &none, f32(4, 4)), "the rounds are not");
    refused(NODE(SINKHORN, &one, f32(4, 3)), "not square");
}
END_TEST

START_TEST(training) {
    refused(tenon_cross_entropy(graph, f32(3, 4), f32(3, 1)), "labels of one shape");
    refused(tenon_cross_entropy(graph, f32(3, 4), i32(3, 4)), "float logits and labels");
    refused(tenon_cross_entropy_back(graph, f32(3, 1), f32(3, 4), f32(3, 4)), "needs one f32");
    refused(tenon_sgd_step(graph, f32(3, 4), f32(3, 1), f32(2, 1)), "of one shape");
    refused(tenon_sgd_step(graph, f32(3, 4), f32(3, 4), f32(7, 1)), "2 f32 settings");
    tenon_tensor *x = f32(3, 4);
    refused(tenon_adamw_step(graph, x, x, x, x, f32(2, 1)), "7 f32 settings");
    x = f32(3, 4);
    refused(tenon_adamw_step(graph, x, x, x, blank(F16, 3, 4, 1, 1), f32(7, 1)), "f32 averages");
}
END_TEST

/* An earlier failure leaves a builder with nulls. */
START_TEST(the_first_failure_is_kept) {
    tenon_tensor *x = tenon_graph_fail(graph, TENON_INVALID, "the first failure");
    const tenon_tensor *results[] = {
        tenon_concat(graph, x, x, 1),
        tenon_pad(graph, x, NULL, NULL),
        tenon_diag(graph, x),
        tenon_window_partition(graph, x, 2),
        tenon_window_merge(graph, x, 2, 2),
        tenon_add_relative(graph, x, x, x),
        tenon_add(graph, x, x, x),
        tenon_add_id(graph, x, x, x, x),
        tenon_sum(graph, x),
        tenon_mean(graph, x),
        tenon_argmax(graph, x),
        tenon_group_norm(graph, x, 2, 0),
        tenon_outer_product(graph, x, x),
        tenon_cross_entropy(graph, x, x),
        tenon_cross_entropy_back(graph, x, x, x),
        tenon_sgd_step(graph, x, x, x),
        tenon_adamw_step(graph, x, x, x, x, x),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        ck_assert_ptr_null(results[i]);
    }
    refused(x, "the first failure");
}
END_TEST

START_TEST(a_size_that_is_not_set_is_refused) {
    tenon_context *context;
    ASSERT_FAILS(tenon_context_create(&(tenon_context_config){.threads = 1}, &context, &test_error),
                 TENON_INVALID, "size of a tenon_context_config");
    ASSERT_OK(tenon_context_create(NULL, &context, &test_error));
    tenon_buffer *buffer;
    ASSERT_FAILS(
        tenon_buffer_create(context, &(tenon_buffer_config){.bytes = 4}, &buffer, &test_error),
        TENON_INVALID, "size of a tenon_buffer_config");
    ck_assert_int_eq(tenon_context_plugin(context, 0, &(tenon_plugin_report){0}), TENON_INVALID);
    ck_assert_int_eq(tenon_context_device(context, 0, &(tenon_device_report){0}), TENON_INVALID);

    tenon_graph *own;
    tenon_stream *stream;
    tenon_plan *plan;
    ASSERT_OK(tenon_graph_create(context, &own, &test_error));
    tenon_operand layout = tenon_dense(F32, 1, 1, 1, 1);
    tenon_fill(own, tenon_graph_transient(own, &layout), 0);
    ASSERT_OK(tenon_stream_create(context, &stream, &test_error));
    ASSERT_OK(tenon_plan_create(stream, own, &plan, &test_error));
    ASSERT_FAILS(tenon_plan_run(plan, &(tenon_run_config){.threads = 1}, &test_error),
                 TENON_INVALID, "size of a tenon_run_config");
    ck_assert_int_eq(tenon_plan_step(plan, 0, &(tenon_step_report){0}), TENON_INVALID);
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    tenon_graph_destroy(own);
    tenon_context_destroy(context);
}
END_TEST

TCase *mistake_tests(void) {
    TCase *tests = tcase_create("mistakes");
    tcase_add_checked_fixture(tests, set_up, close_application);
    tcase_add_test(tests, moving);
    tcase_add_test(tests, windows_and_relative_positions);
    tcase_add_test(tests, elementwise);
    tcase_add_test(tests, rows);
    tcase_add_test(tests, products);
    tcase_add_test(tests, sparse_attention);
    tcase_add_test(tests, rotations);
    tcase_add_test(tests, recurrences_and_mixtures);
    tcase_add_test(tests, training);
    tcase_add_test(tests, the_first_failure_is_kept);
    tcase_add_test(tests, a_size_that_is_not_set_is_refused);
    return tests;
}
