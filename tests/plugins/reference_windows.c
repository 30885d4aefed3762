/* Convolution and pooling, and their builders. */
#include "reference.h"

static tenon_operand three_by_three(uint32_t type) {
    return listed(type, SHAPE(3, 3), VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9));
}

START_TEST(im2col_lists_each_window) {
    tenon_window_params window = tenon_window(2, 2, 1, 1);
    ASSERT_VALUES(compute(TENON_OP_IM2COL, &window, INPUTS(three_by_three(F16)), SHAPE(4, 2, 2)), 0,
                  0, 0, 1, 0, 0, 2, 3, 0, 4, 0, 7, 5, 6, 8, 9);
}
END_TEST

START_TEST(im2col_back_sums_overlapping_taps) {
    tenon_window_params window = tenon_window(2, 1, 0, 1);
    tenon_operand grad = constant(F32, SHAPE(4, 2, 2), 1);
    ASSERT_VALUES(compute(TENON_OP_IM2COL_BACK, &window, INPUTS(grad), SHAPE(3, 3)), 1, 2, 1, 2, 4,
                  2, 1, 2, 1);
}
END_TEST

START_TEST(a_convolution_does_not_flip_its_kernel) {
    tenon_operand kernel = listed(F16, SHAPE(2, 2), VALUES(1, 10, 100, 1000));
    const struct inputs *inputs = INPUTS(kernel, three_by_three(BF16));
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    ASSERT_VALUES(compute(TENON_OP_CONV_2D, &window, inputs, SHAPE(2, 2)), 5421, 6532, 8754, 9865);
    window = tenon_window(0, 1, 0, 2);
    ASSERT_VALUES(compute(TENON_OP_CONV_2D, &window, inputs, SHAPE(1)), 9731);
}
END_TEST

START_TEST(a_transposed_convolution_spreads_each_value) {
    tenon_window_params window = tenon_window(0, 2, 0, 1);
    const struct inputs *inputs =
        INPUTS(listed(F32, SHAPE(3), VALUES(1, 10, 100)), listed(F32, SHAPE(2), VALUES(2, 3)));
    ASSERT_VALUES(compute(TENON_OP_CONV_TRANSPOSE_2D, &window, inputs, SHAPE(5)), 2, 20, 203, 30,
                  300);
    window.padding[0] = 1;
    ASSERT_VALUES(compute(TENON_OP_CONV_TRANSPOSE_2D, &window, inputs, SHAPE(3)), 20, 203, 30);
}
END_TEST

START_TEST(pools_treat_padding_as_defined) {
    tenon_window_params window = tenon_window(1, 1, 0, 1);
    window.kernel[0] = window.padding[0] = 2;
    const struct inputs *inputs = INPUTS(listed(F32, SHAPE(2), VALUES(-2, -4)));
    ASSERT_VALUES(compute(TENON_OP_MAX_POOL, &window, inputs, SHAPE(5)), -INFINITY, -2, -2, -4,
                  -INFINITY);
    ASSERT_VALUES(compute(TENON_OP_MEAN_POOL, &window, inputs, SHAPE(5)), 0, -1, -3, -2, 0);
    window.flags = TENON_WINDOW_SKIP_PADDING;
    ASSERT_VALUES(compute(TENON_OP_MEAN_POOL, &window, inputs, SHAPE(5)), 0, -2, -3, -4, 0);
}
END_TEST

START_TEST(a_convolution_over_65536_samples_is_right_to_the_last) {
    enum { SAMPLES = 65536 };
    tenon_operand x = zeros(F32, SHAPE(SAMPLES)), y = constant(F32, SHAPE(SAMPLES), NAN);
    tenon_operand kernel = listed(F16, SHAPE(3), VALUES(1, 2, 4));
    for (int i = 0; i < SAMPLES; i++) {
        ((float *)x.memory)[i] = (float)(i + 1);
    }
    tenon_window_params window = tenon_window(0, 1, 1, 1);
    tenon_graph *graph = start_graph();
    tenon_copy(graph,
               tenon_conv_1d(graph, tensor_in(graph, &kernel), tensor_in(graph, &x), &window),
               tensor_in(graph, &y));
    ASSERT_OK(run_graph(graph));
    const float *got = y.memory;
    int wrong = 0;
    for (int i = 0; i < SAMPLES - 1; i++) {
        wrong += got[i] != (float)(7 * i + 10);
    }
    ck_assert_int_eq(wrong, 0);
    ASSERT_VALUES(got + SAMPLES - 1, 3 * SAMPLES - 1);
}
END_TEST

START_TEST(the_largest_steps_do_not_overflow) {
    tenon_window_params window = tenon_window(2, UINT32_MAX, UINT32_MAX, UINT32_MAX);
    ASSERT_VALUES(compute(TENON_OP_MEAN_POOL, &window, INPUTS(three_by_three(F32)), SHAPE(2, 2)),
                  0.25, 0.25, 0.25, 0.25);
}
END_TEST

static void assert_refused(uint32_t op, tenon_window_params window, const struct inputs *inputs,
                           const char *message) {
    ASSERT_FAILS(run_op(op, &window, inputs, zeros(F32, SHAPE(3, 3))), TENON_INVALID, message);
}

START_TEST(wrong_windows_are_refused) {
    const struct inputs *image = INPUTS(three_by_three(F32));
    tenon_window_params window = tenon_window(1, 1, 0, 1);
    assert_refused(TENON_OP_MAX_POOL, window, INPUTS(three_by_three(I32)), "not float");
    assert_refused(TENON_OP_MAX_POOL, tenon_window(0, 1, 0, 1), image, "size is 0");
    assert_refused(TENON_OP_MAX_POOL, tenon_window(1, 0, 0, 1), image, "stride or dilation is 0");
    assert_refused(TENON_OP_IM2COL, tenon_window(1, 1, 0, 0), image, "stride or dilation is 0");
    assert_refused(TENON_OP_IM2COL, tenon_window(2, 1, 0, 3), image, "larger than the padded");
    assert_refused(TENON_OP_MEAN_POOL, tenon_window(UINT32_MAX, 1, 0, UINT32_MAX), image,
                   "larger than the padded");
    assert_refused(TENON_OP_IM2COL, tenon_window(UINT32_MAX, 1, UINT32_MAX, 1), image, "too large");
    assert_refused(TENON_OP_MAX_POOL, tenon_window(1, 1, UINT32_MAX, 1), image, "too large");
    assert_refused(TENON_OP_IM2COL_BACK, window, image, "shape of the destination's im2col");
    window.flags = TENON_WINDOW_SKIP_PADDING;
    assert_refused(TENON_OP_MAX_POOL, window, image, "only mean_pool");
    window.flags = 2;
    assert_refused(TENON_OP_MEAN_POOL, window, image, "flag is unknown");
}
END_TEST

START_TEST(wrong_convolutions_are_refused) {
    const struct inputs *square = INPUTS(three_by_three(F32), three_by_three(F32));
    const struct inputs *deep = INPUTS(three_by_three(F32), zeros(F32, SHAPE(3, 3, 2)));
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    assert_refused(TENON_OP_CONV_2D, tenon_window(2, 1, 0, 1), square, "not the kernel's");
    assert_refused(TENON_OP_CONV_2D, window, deep, "input channels");
    assert_refused(TENON_OP_CONV_TRANSPOSE_2D, window, deep, "input channels");
    assert_refused(TENON_OP_CONV_TRANSPOSE_2D, tenon_window(0, 1, 3, 1), square,
                   "padding is larger");
    window.groups = 2;
    assert_refused(TENON_OP_CONV_2D, window, deep, "groups do not divide");
    assert_refused(TENON_OP_CONV_TRANSPOSE_2D, window, square, "only conv_2d");
}
END_TEST

START_TEST(builders_refuse_wrong_arguments) {
    tenon_operand cube = zeros(F32, SHAPE(2, 2, 2, 2));
    tenon_window_params window = tenon_window(2, 1, 0, 1);
    tenon_graph *graph = start_graph();
    tenon_tensor *x = tensor_in(graph, &cube);
    ck_assert_ptr_null(_i == 0   ? tenon_conv_1d(graph, x, x, &window)
                       : _i == 1 ? tenon_conv_2d_depthwise(graph, x, x, &window)
                       : _i == 2 ? tenon_pool_1d(graph, TENON_OP_IM2COL, x, &window)
                       : _i == 3 ? tenon_pool_1d(graph, TENON_OP_MAX_POOL, x, NULL)
                                 : tenon_ssm_conv(graph, x, x));
    const char *messages[] = {"three dimensions", "one input channel", "max_pool or mean_pool",
                              "stride or dilation is 0", "ssm_conv needs"};
    ASSERT_FAILS(run_graph(graph), TENON_INVALID, messages[_i]);
}
END_TEST

TCase *window_tests(void) {
    TCase *tests = rig_case("windows");
    tcase_add_test(tests, im2col_lists_each_window);
    tcase_add_test(tests, im2col_back_sums_overlapping_taps);
    tcase_add_test(tests, a_convolution_does_not_flip_its_kernel);
    tcase_add_test(tests, a_transposed_convolution_spreads_each_value);
    tcase_add_test(tests, pools_treat_padding_as_defined);
    tcase_add_test(tests, a_convolution_over_65536_samples_is_right_to_the_last);
    tcase_add_test(tests, the_largest_steps_do_not_overflow);
    tcase_add_test(tests, wrong_windows_are_refused);
    tcase_add_test(tests, wrong_convolutions_are_refused);
    tcase_add_loop_test(tests, builders_refuse_wrong_arguments, 0, 5);
    return tests;
}
