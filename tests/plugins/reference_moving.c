/* copy, get_rows and set_rows. */
#include "reference.h"

START_TEST(copy_rounds_to_nearest_even) {
    tenon_operand halves = zeros(F16, SHAPE(4));
    tenon_operand x = listed(F32, SHAPE(4), VALUES(2049, 2051, 65520, -0.5));
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(x), halves));
    ASSERT_VALUES(values_of(halves), 2048, 2052, INFINITY, -0.5);
}
END_TEST

START_TEST(copy_keeps_the_bits_of_one_type) {
    static const uint32_t types[] = {F32, F16, I64, TENON_TYPE_Q4_K, TENON_TYPE_IQ2_XS};
    tenon_operand x = zeros(types[_i], SHAPE(256, 3)), y = zeros(types[_i], SHAPE(256, 3));
    uint64_t seed = 1;
    for (uint64_t i = 0; i < tenon_span(&x); i++) {
        ((uint8_t *)x.memory)[i] = (uint8_t)random_bits(&seed);
    }
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(x), y));
    ck_assert_mem_eq(x.memory, y.memory, tenon_span(&x));
}
END_TEST

START_TEST(copy_to_integers_truncates_and_saturates) {
    tenon_operand x = listed(F32, SHAPE(5), VALUES(2.9, -2.9, 1e30, -INFINITY, NAN));
    tenon_operand bytes = zeros(TENON_TYPE_I8, SHAPE(5)), longs = zeros(I64, SHAPE(5));
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(x), bytes));
    ASSERT_VALUES(compute(TENON_OP_COPY, NULL, INPUTS(bytes), SHAPE(5)), 2, -2, 127, -128, 0);
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(x), longs));
    const int64_t wanted[] = {2, -2, INT64_MAX, INT64_MIN, 0};
    ck_assert_mem_eq(longs.memory, wanted, sizeof wanted);
}
END_TEST

/* Rows far apart go to different threads, and the first bad one is named whichever is met first. */
START_TEST(quantizing_names_the_first_row_that_is_not_finite) {
    tenon_operand x = zeros(F32, SHAPE(512, 100));
    ((float *)x.memory)[512 * 7 + 300] = _i ? NAN : INFINITY;
    ((float *)x.memory)[512 * 8 + 1] = NAN;
    tenon_operand y = zeros(TENON_TYPE_Q8_0, SHAPE(512, 100));
    ASSERT_FAILS(run_op(TENON_OP_COPY, NULL, INPUTS(x), y), TENON_NOT_FINITE, "row 7 holds");
    ASSERT_FAILS(run_op(TENON_OP_COPY, NULL, INPUTS(x), y), TENON_NOT_FINITE, "result");
}
END_TEST

START_TEST(get_rows_gathers_within_each_batch) {
    tenon_operand table = listed(F16, SHAPE(2, 2, 2), VALUES(1, 2, 3, 4, 5, 6, 7, 8));
    tenon_operand indices = listed(_i ? I64 : I32, SHAPE(3, 2), VALUES(1, 0, 1, 0, 0, 1));
    ASSERT_VALUES(compute(TENON_OP_GET_ROWS, NULL, INPUTS(table, indices), SHAPE(2, 3, 2)), 3, 4, 1,
                  2, 3, 4, 5, 6, 5, 6, 7, 8);
}
END_TEST

START_TEST(get_rows_decodes_every_type) {
    tenon_operand table = noise(numeric_types[_i], SHAPE(768, 3), 1);
    float *got =
        compute(TENON_OP_GET_ROWS, NULL, INPUTS(table, constant(I32, SHAPE(1), 2)), SHAPE(768));
    ck_assert_double_eq(relative_error(got, &values_of(table)[1536], 768), 0);
}
END_TEST

START_TEST(get_rows_reaches_the_last_of_65536) {
    enum { ROWS = 65536 };
    tenon_operand table = noise(F32, SHAPE(1, ROWS), 1), indices = zeros(I32, SHAPE(ROWS));
    for (int32_t i = 0; i < ROWS; i++) {
        ((int32_t *)indices.memory)[i] = i;
    }
    float *got = compute(TENON_OP_GET_ROWS, NULL, INPUTS(table, indices), SHAPE(1, ROWS));
    ck_assert_double_eq(relative_error(got, table.memory, ROWS), 0);
}
END_TEST

START_TEST(set_rows_keeps_other_rows_and_repeats_indices) {
    tenon_operand rows = listed(F32, SHAPE(1, 2, 2), VALUES(1, 2, 3, 4));
    tenon_operand cache = constant(F16, SHAPE(1, 3, 2), 9);
    ASSERT_OK(
        run_op(TENON_OP_SET_ROWS, NULL, INPUTS(rows, listed(I64, SHAPE(2), VALUES(2, 0))), cache));
    ASSERT_VALUES(values_of(cache), 2, 9, 1, 4, 9, 3);
}
END_TEST

START_TEST(set_rows_quantizes) {
    tenon_operand cache = zeros(TENON_TYPE_Q4_0, SHAPE(32, 2)), index = constant(I32, SHAPE(1), 1);
    ASSERT_OK(run_op(TENON_OP_SET_ROWS, NULL, INPUTS(constant(F32, SHAPE(32), 3), index), cache));
    ASSERT_VALUES(values_of(cache) + 31, 0, 3);
    ASSERT_FAILS(
        run_op(TENON_OP_SET_ROWS, NULL, INPUTS(constant(F32, SHAPE(32), NAN), index), cache),
        TENON_NOT_FINITE, "q4_0");
}
END_TEST

START_TEST(a_bad_index_is_an_error) {
    static const double bad[] = {-1, 3, 0x1p32, -0x1p63};
    tenon_operand index = constant(I64, SHAPE(1), bad[_i]);
    tenon_operand table = constant(F32, SHAPE(1, 3), 1), one_row = constant(F32, SHAPE(1), 2);
    ASSERT_FAILS(run_op(TENON_OP_GET_ROWS, NULL, INPUTS(table, index), one_row), TENON_OUT_OF_RANGE,
                 "there are 3 rows");
    ASSERT_FAILS(run_op(TENON_OP_SET_ROWS, NULL, INPUTS(one_row, index), table), TENON_OUT_OF_RANGE,
                 "there are 3 rows");
    ASSERT_VALUES(table.memory, 1, 1, 1);
}
END_TEST

START_TEST(setting_no_rows_changes_nothing) {
    tenon_operand table = constant(F32, SHAPE(2), 1);
    ASSERT_OK(run_op(TENON_OP_SET_ROWS, NULL, INPUTS(zeros(F32, SHAPE(2, 0)), zeros(I32, SHAPE(0))),
                     table));
    ASSERT_VALUES(table.memory, 1, 1);
}
END_TEST

TCase *moving_tests(void) {
    TCase *tests = rig_case("moving");
    tcase_add_test(tests, copy_rounds_to_nearest_even);
    tcase_add_loop_test(tests, copy_keeps_the_bits_of_one_type, 0, 5);
    tcase_add_test(tests, copy_to_integers_truncates_and_saturates);
    tcase_add_loop_test(tests, quantizing_names_the_first_row_that_is_not_finite, 0, 2);
    tcase_add_loop_test(tests, get_rows_gathers_within_each_batch, 0, 2);
    tcase_add_loop_test(tests, get_rows_decodes_every_type, 0, NUMERIC_TYPES);
    tcase_add_test(tests, get_rows_reaches_the_last_of_65536);
    tcase_add_test(tests, set_rows_keeps_other_rows_and_repeats_indices);
    tcase_add_test(tests, set_rows_quantizes);
    tcase_add_loop_test(tests, a_bad_index_is_an_error, 0, 4);
    tcase_add_test(tests, setting_no_rows_changes_nothing);
    return tests;
}
