/* The recurrences, and ssm_conv. */
#include "reference.h"

/* Two tokens whose steps are 1 and 1000, with a decay of a half for each unit of step. */
static struct inputs scan_inputs(double id) {
    return *INPUTS(listed(F32, SHAPE(1, 1, 1, 2), VALUES(NAN, 8)),
                   listed(F32, SHAPE(1, 1, 2), VALUES(3, 2)),
                   listed(F32, SHAPE(1, 2), VALUES(log(M_E - 1), 1000)),
                   constant(F32, SHAPE(1), -M_LN2), constant(F32, SHAPE(1, 1, 2), 2),
                   constant(F32, SHAPE(1, 1, 2), 10), constant(I32, SHAPE(1), id));
}

static struct inputs wkv_inputs(void) {
    return *INPUTS(listed(F32, SHAPE(2), VALUES(1, 2)), listed(F32, SHAPE(2), VALUES(3, 4)),
                   listed(F32, SHAPE(2), VALUES(1, 10)), listed(F32, SHAPE(2), VALUES(2, 1)),
                   listed(F32, SHAPE(2), VALUES(0.5, 0.25)),
                   listed(F32, SHAPE(2, 2), VALUES(2, 4, 8, 16)));
}

START_TEST(ssm_scan_gives_results_and_then_states) {
    struct inputs inputs = scan_inputs(1);
    ASSERT_VALUES(compute(TENON_OP_SSM_SCAN, NULL, &inputs, SHAPE(3)), 100, 40000, 4000);
}
END_TEST

START_TEST(a_state_index_out_of_range_is_an_error) {
    struct inputs inputs = scan_inputs(VALUES(-1, 2, INT32_MAX, INT32_MIN)[_i]);
    ASSERT_FAILS(run_op(TENON_OP_SSM_SCAN, NULL, &inputs, zeros(F32, SHAPE(3))), TENON_OUT_OF_RANGE,
                 "out of range: there are 2 states");
}
END_TEST

START_TEST(rwkv_wkv6_gives_results_and_then_states) {
    struct inputs inputs = wkv_inputs();
    ASSERT_VALUES(compute(TENON_OP_RWKV_WKV6, NULL, &inputs, SHAPE(6)), 148, 252, 4, 6, 8, 12);
}
END_TEST

START_TEST(ssm_conv_puts_channels_first) {
    tenon_operand x = listed(F32, SHAPE(3, 2), VALUES(1, 2, 3, 4, 5, 6));
    tenon_operand kernel = listed(F32, SHAPE(2, 2), VALUES(10, 1, 1, 10));
    tenon_operand y = zeros(F32, SHAPE(2, 2));
    tenon_graph *graph = start_graph();
    tenon_copy(graph, tenon_ssm_conv(graph, tensor_in(graph, &x), tensor_in(graph, &kernel)),
               tensor_in(graph, &y));
    ASSERT_OK(run_graph(graph));
    ASSERT_VALUES(y.memory, 12, 54, 23, 65);
}
END_TEST

START_TEST(each_input_of_ssm_scan_is_checked) {
    const char *messages[] = {"states and x", "states and x", "dt is not", "a is not",
                              "b and c",      "b and c",      "the ids"};
    struct inputs inputs = scan_inputs(1);
    inputs.x[_i] = zeros(inputs.x[_i].type, SHAPE(3, 3));
    ASSERT_FAILS(run_op(TENON_OP_SSM_SCAN, NULL, &inputs, zeros(F32, SHAPE(3))), TENON_INVALID,
                 messages[_i]);
    inputs = scan_inputs(1);
    inputs.x[_i].type = F16;
    ASSERT_FAILS(run_op(TENON_OP_SSM_SCAN, NULL, &inputs, zeros(F32, SHAPE(3))), TENON_INVALID,
                 _i < 6 ? "not f32" : "the ids");
}
END_TEST

START_TEST(each_input_of_rwkv_wkv6_is_checked) {
    struct inputs inputs = wkv_inputs();
    inputs.x[_i] = zeros(F32, SHAPE(3, 3));
    ASSERT_FAILS(run_op(TENON_OP_RWKV_WKV6, NULL, &inputs, zeros(F32, SHAPE(6))), TENON_INVALID,
                 _i == 3   ? "first is not"
                 : _i == 5 ? "the states are not"
                           : "the tokens' inputs are not");
}
END_TEST

START_TEST(groups_and_sequences_must_divide) {
    struct inputs inputs = scan_inputs(1);
    inputs.x[4] = inputs.x[5] = zeros(F32, SHAPE(1, 2, 2));
    ASSERT_FAILS(run_op(TENON_OP_SSM_SCAN, NULL, &inputs, zeros(F32, SHAPE(3))), TENON_INVALID,
                 "groups do not divide");
    inputs = wkv_inputs();
    inputs.x[5] = zeros(F32, SHAPE(2, 2, 1, 2));
    ASSERT_FAILS(run_op(TENON_OP_RWKV_WKV6, NULL, &inputs, zeros(F32, SHAPE(10))), TENON_INVALID,
                 "sequences do not divide");
}
END_TEST

TCase *recurrence_tests(void) {
    TCase *tests = rig_case("recurrences");
    tcase_add_test(tests, ssm_scan_gives_results_and_then_states);
    tcase_add_loop_test(tests, a_state_index_out_of_range_is_an_error, 0, 4);
    tcase_add_test(tests, rwkv_wkv6_gives_results_and_then_states);
    tcase_add_test(tests, ssm_conv_puts_channels_first);
    tcase_add_loop_test(tests, each_input_of_ssm_scan_is_checked, 0, 7);
    tcase_add_loop_test(tests, each_input_of_rwkv_wkv6_is_checked, 0, 6);
    tcase_add_test(tests, groups_and_sequences_must_divide);
    return tests;
}
