/* The gradients of silu, get_rows and attention. */
#include "reference.h"

START_TEST(silu_back_has_its_limits) {
    tenon_operand x = listed(F32, SHAPE(5), VALUES(-INFINITY, -1e30, 0, 1e30, INFINITY));
    ASSERT_VALUES(
        compute(TENON_OP_SILU_BACK, NULL, INPUTS(constant(F16, SHAPE(5), 4), x), SHAPE(5)), 0, 0, 2,
        4, 4);
}
END_TEST

START_TEST(get_rows_back_sums_repeated_rows) {
    tenon_operand grad = listed(F16, SHAPE(2, 3), VALUES(1, 2, 10, 20, 100, 200));
    tenon_operand indices = listed(_i ? I64 : I32, SHAPE(3), VALUES(2, 0, 2));
    ASSERT_VALUES(compute(TENON_OP_GET_ROWS_BACK, NULL, INPUTS(grad, indices), SHAPE(2, 3)), 10, 20,
                  0, 0, 101, 202);
}
END_TEST

START_TEST(get_rows_back_reaches_65536_rows) {
    enum { ROWS = 65536 };
    tenon_operand grad = noise(F32, SHAPE(1, ROWS), 1), indices = zeros(I32, SHAPE(ROWS));
    for (int i = 0; i < ROWS; i++) {
        ((int32_t *)indices.memory)[i] = ROWS - 1 - i;
    }
    const float *got = compute(TENON_OP_GET_ROWS_BACK, NULL, INPUTS(grad, indices), SHAPE(1, ROWS));
    int wrong = 0;
    for (int i = 0; i < ROWS; i++) {
        wrong += got[i] != ((float *)grad.memory)[ROWS - 1 - i];
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(get_rows_back_reports_an_index_out_of_range) {
    tenon_operand index = constant(I64, SHAPE(1), VALUES(-1, 3, 0x1p32)[_i]);
    ASSERT_FAILS(run_op(TENON_OP_GET_ROWS_BACK, NULL, INPUTS(zeros(F32, SHAPE(2)), index),
                        zeros(F32, SHAPE(2, 3))),
                 TENON_OUT_OF_RANGE, "out of range: there are 3 rows");
}
END_TEST

/* Both valid keys have a weight of a half, so the gradients at their logits are -2 and 2. */
START_TEST(attention_gradients_ignore_cells_past_the_valid_length) {
    tenon_attention_params params = {sizeof params, TENON_ATTENTION_VALID_LENGTH, .scale = 0.5f};
    const struct inputs *inputs = INPUTS(
        listed(F32, SHAPE(2), VALUES(3, 0)), listed(F16, SHAPE(2, 3), VALUES(1, 2, 1, 7, NAN, NAN)),
        listed(F16, SHAPE(1, 3), VALUES(1, 5, NAN)), constant(F32, SHAPE(1), 2));
    rig.valid_length = 2;
    ASSERT_VALUES(compute(TENON_OP_ATTENTION_BACK_Q, &params, inputs, SHAPE(2)), 0, 5);
    ASSERT_VALUES(compute(TENON_OP_ATTENTION_BACK_K, &params, inputs, SHAPE(2, 3)), -3, 0, 3, 0, 0,
                  0);
    ASSERT_VALUES(compute(TENON_OP_ATTENTION_BACK_V, &params, inputs, SHAPE(1, 3)), 1, 1, 0);
}
END_TEST

START_TEST(attention_gradients_check_their_arguments) {
    tenon_attention_params params = {sizeof params, TENON_ATTENTION_VALID_LENGTH, .scale = 1};
    tenon_operand x = zeros(F32, SHAPE(2, 2)), other = zeros(F32, SHAPE(3, 2));
    tenon_operand output = zeros(F32, SHAPE(2, 2));
    rig.valid_length = 3;
    ASSERT_FAILS(run_op(_i, &params, INPUTS(x, x, x, x), output), TENON_OUT_OF_RANGE, "length");
    ASSERT_FAILS(run_op(_i, &params, INPUTS(x, x, x, other), output), TENON_INVALID,
                 "shape of the forward op's result");
    ASSERT_FAILS(run_op(_i, &params, INPUTS(x, x, x, x, other), output), TENON_INVALID, "the mask");
    ASSERT_FAILS(run_op(_i, &params, INPUTS(x, x, x, zeros(I32, SHAPE(2, 2))), output),
                 TENON_INVALID, "gradient is not float");
}
END_TEST

START_TEST(get_rows_back_checks_its_arguments) {
    const struct inputs *inputs = INPUTS(zeros(F32, SHAPE(32)), zeros(I32, SHAPE(1)));
    ASSERT_FAILS(run_op(TENON_OP_GET_ROWS_BACK, NULL, inputs, zeros(F32, SHAPE(31, 2))),
                 TENON_INVALID, "shape of the forward op's result");
    ASSERT_FAILS(run_op(TENON_OP_GET_ROWS_BACK, NULL, inputs, zeros(TENON_TYPE_Q8_0, SHAPE(32))),
                 TENON_INVALID, "destination is not float");
}
END_TEST

TCase *gradient_tests(void) {
    TCase *tests = rig_case("gradients");
    tcase_add_test(tests, silu_back_has_its_limits);
    tcase_add_loop_test(tests, get_rows_back_sums_repeated_rows, 0, 2);
    tcase_add_test(tests, get_rows_back_reaches_65536_rows);
    tcase_add_loop_test(tests, get_rows_back_reports_an_index_out_of_range, 0, 3);
    tcase_add_test(tests, get_rows_back_checks_its_arguments);
    tcase_add_test(tests, attention_gradients_ignore_cells_past_the_valid_length);
    tcase_add_loop_test(tests, attention_gradients_check_their_arguments, TENON_OP_ATTENTION_BACK_Q,
                        TENON_OP_ATTENTION_BACK_V + 1);
    return tests;
}
