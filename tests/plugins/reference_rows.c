/* The elementwise ops, norms, softmax and RoPE. */
#include "reference.h"

START_TEST(the_second_input_repeats) {
    tenon_operand a = listed(F32, SHAPE(4, 2), VALUES(1, 2, 3, 4, 5, 6, 7, 8));
    ASSERT_VALUES(
        compute(TENON_OP_ADD, NULL, INPUTS(a, listed(F16, SHAPE(2), VALUES(10, 20))), SHAPE(4, 2)),
        11, 22, 13, 24, 15, 26, 17, 28);
    ASSERT_OK(run_op(TENON_OP_MUL, NULL, INPUTS(a, listed(BF16, SHAPE(1, 2), VALUES(2, -1))), a));
    ASSERT_VALUES(a.memory, 2, 4, 6, 8, -5, -6, -7, -8);
}
END_TEST

START_TEST(activations_have_known_values) {
    tenon_operand x = listed(F32, SHAPE(3), VALUES(0, 1, -2));
    ASSERT_VALUES(compute(TENON_OP_SILU, NULL, INPUTS(x), SHAPE(3)), 0, 0.731058579, -0.238405844);
    ASSERT_VALUES(compute(TENON_OP_GELU, NULL, INPUTS(x), SHAPE(3)), 0, 0.841191991, -0.045402306);
    ASSERT_VALUES(compute(TENON_OP_SWIGLU, NULL, INPUTS(x, constant(F32, SHAPE(3), 10)), SHAPE(3)),
                  0, 7.31058579, -2.38405844);
}
END_TEST

START_TEST(activations_reach_their_limits) {
    tenon_operand x =
        listed(F32, SHAPE(8), VALUES(14, -14, 100, -100, 1e30, -1e30, INFINITY, -INFINITY));
    ASSERT_VALUES(compute(TENON_OP_GELU, NULL, INPUTS(x), SHAPE(8)), 14, 0, 100, 0, 1e30, 0,
                  INFINITY, 0);
    ASSERT_VALUES(compute(TENON_OP_SILU, NULL, INPUTS(x), SHAPE(8)), 13.9999884, -1.16413924e-5,
                  100, -3.72e-42, 1e30, 0, INFINITY, 0);
}
END_TEST

START_TEST(norms_have_known_values) {
    tenon_norm_params params = {sizeof params, .epsilon = 11};
    tenon_operand x =
        listed(F32, SHAPE(4, 2), VALUES(1, 3, 5, 7, 1e7 + 1, 1e7 + 3, 1e7 + 5, 1e7 + 7));
    ASSERT_VALUES(compute(TENON_OP_NORM, &params, INPUTS(x), SHAPE(4, 2)), -0.75, -0.25, 0.25, 0.75,
                  -0.75, -0.25, 0.25, 0.75);
    x = listed(F32, SHAPE(2, 2), VALUES(1, -7, 1e30, 1e30));
    ASSERT_VALUES(compute(TENON_OP_RMS_NORM, &params, INPUTS(x), SHAPE(2, 2)), 1 / 6.0, -7 / 6.0, 1,
                  1);
}
END_TEST

START_TEST(softmax_scales_and_masks) {
    tenon_softmax_params params = {sizeof params, .scale = 0.5f};
    tenon_operand x = listed(F32, SHAPE(3, 2), VALUES(5000, 5002, 9000, 1, 2, 3));
    tenon_operand mask =
        listed(F16, SHAPE(3, 2), VALUES(0, 1, -INFINITY, -INFINITY, -INFINITY, -INFINITY));
    ASSERT_VALUES(compute(TENON_OP_SOFTMAX, &params, INPUTS(x, mask), SHAPE(3, 2)),
                  1 / (1 + exp(2)), 1 / (1 + exp(-2)), 0, 0, 0, 0);
}
END_TEST

START_TEST(softmax_has_a_slope_and_a_sink_for_each_head) {
    tenon_softmax_params params = {sizeof params, .scale = 1, .max_bias = 4};
    tenon_operand x = zeros(F32, SHAPE(1, 1, 3)), mask = constant(F32, SHAPE(1), -16);
    tenon_operand sinks = listed(F32, SHAPE(3), VALUES(0, 1, 2));
    /* The slopes are 1/4, 1/16 and 1/2. */
    ASSERT_VALUES(compute(TENON_OP_SOFTMAX, &params, INPUTS(x, mask, sinks), SHAPE(1, 1, 3)),
                  1 / (1 + exp(4)), 1 / (1 + exp(2)), 1 / (1 + exp(10)));
}
END_TEST

START_TEST(softmax_does_not_hide_nan) {
    tenon_softmax_params params = {sizeof params, .scale = 1};
    tenon_operand x = listed(F32, SHAPE(2), VALUES(NAN, -INFINITY));
    ck_assert_float_nan(compute(TENON_OP_SOFTMAX, &params, INPUTS(x), SHAPE(2))[0]);
}
END_TEST

static const tenon_rope_params plain_rope = {sizeof plain_rope, .dimensions = 4, .base = 100,
                                             .frequency_scale = 1, .magnitude = 1};

START_TEST(rope_turns_pairs_and_leaves_the_rest) {
    tenon_operand x = listed(F32, SHAPE(5, 1, 2), VALUES(1, 2, 3, 4, 5, 1, 0, 0, 1, 7));
    const struct inputs *inputs = INPUTS(x, listed(I32, SHAPE(2), VALUES(0, 3)));
    tenon_rope_params params = plain_rope;
    ASSERT_VALUES(compute(TENON_OP_ROPE, &params, inputs, SHAPE(5, 1, 2)), 1, 2, 3, 4, 5, cos(3),
                  sin(3), -sin(0.3), cos(0.3), 7);
    params.pairing = TENON_ROPE_HALVES;
    params.magnitude = 2;
    ASSERT_VALUES(compute(TENON_OP_ROPE, &params, inputs, SHAPE(5, 1, 2)), 2, 4, 6, 8, 5,
                  2 * cos(3), -2 * sin(0.3), 2 * sin(3), 2 * cos(0.3), 7);
}
END_TEST

START_TEST(rope_scales_frequencies) {
    tenon_operand x = listed(F32, SHAPE(4), VALUES(1, 0, 1, 0)),
                  position = constant(I32, SHAPE(1), 1e6);
    tenon_rope_params params = plain_rope;
    params.frequency_scale = 0.25f;
    ASSERT_VALUES(compute(TENON_OP_ROPE, &params,
                          INPUTS(x, position, listed(F32, SHAPE(2), VALUES(1, 5))), SHAPE(4)),
                  cos(250000), sin(250000), cos(5000), sin(5000));
    /* The ramp runs from pair 0 to pair 2, so pair 1 keeps half of its frequency. */
    params.yarn_mix = 1;
    params.yarn_beta_fast = 32;
    params.yarn_beta_slow = 1;
    params.yarn_context = 256;
    ASSERT_VALUES(compute(TENON_OP_ROPE, &params, INPUTS(x, position), SHAPE(4)), cos(1e6),
                  sin(1e6), cos(62500), sin(62500));
}
END_TEST

TCase *row_tests(void) {
    TCase *tests = rig_case("rows");
    tcase_add_test(tests, the_second_input_repeats);
    tcase_add_test(tests, activations_have_known_values);
    tcase_add_test(tests, activations_reach_their_limits);
    tcase_add_test(tests, norms_have_known_values);
    tcase_add_test(tests, softmax_scales_and_masks);
    tcase_add_test(tests, softmax_has_a_slope_and_a_sink_for_each_head);
    tcase_add_test(tests, softmax_does_not_hide_nan);
    tcase_add_test(tests, rope_turns_pairs_and_leaves_the_rest);
    tcase_add_test(tests, rope_scales_frequencies);
    return tests;
}
