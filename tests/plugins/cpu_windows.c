/* Convolution, im2col and pooling. */
#include "cpu.h"

static const uint32_t float_types[] = {F32, F16, BF16};

/* An image [w, h, c, b] and its windows, with the filters of a convolution. */
static const struct geometry {
    int64_t image[TENON_RANK];
    uint32_t kernel[2], stride[2], padding[2], dilation[2];
    uint32_t groups;
    int64_t filters;
} geometries[] = {
    {{13, 9, 3, 2}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, 1, 7},
    {{23, 11, 6, 1}, {4, 2}, {3, 2}, {5, 3}, {2, 3}, 2, 10}, /* some windows are all padding */
    {{7, 5, 240, 1}, {3, 3}, {1, 2}, {0, 1}, {1, 1}, 1, 5},  /* several blocks of depth */
    {{9, 8, 4, 2}, {1, 1}, {1, 1}, {0, 0}, {1, 1}, 2, 522},  /* several blocks of filters */
    {{70, 33, 3, 2}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, 3, 3},  /* depthwise */
    {{31, 6, 2, 1}, {5, 2}, {2, 1}, {2, 0}, {2, 1}, 2, 4},
    {{2100, 2, 2, 1}, {2099, 2}, {1, 1}, {1, 1}, {1, 1}, 1, 1}, /* a few wide windows */
    {{1, 1, 5, 3}, {1, 1}, {9, 9}, {0, 0}, {4, 4}, 1, 4},
};
enum { GEOMETRIES = sizeof geometries / sizeof *geometries };

struct window_call {
    uint32_t op;
    tenon_window_params window;
    const struct inputs *inputs;
    struct shape shape;
    uint32_t type; /* of the destination */
    bool strided;
};

static float *evaluate(const void *argument) {
    const struct window_call *call = argument;
    const int64_t *n = call->shape.n;
    tenon_operand output =
        call->strided ? transposed(constant(call->type, SHAPE(n[1], n[0], n[2], n[3]), NAN), 0, 1)
                      : constant(call->type, call->shape, NAN);
    ASSERT_OK(run_op(call->op, &call->window, call->inputs, output));
    float *values = values_of(output);
    for (int64_t i = 0; i < tenon_elements(&output); i++) {
        values[i] = values[i] == -INFINITY ? -2 : values[i]; /* the maximum of only padding */
    }
    return values;
}

static void assert_call_agrees(const struct window_call *call, double bound) {
    const int64_t *n = call->shape.n;
    assert_agrees(evaluate, call, n[0] * n[1] * n[2] * n[3], bound);
}

static tenon_operand random_input(uint32_t type, const int64_t *n, bool strided, uint64_t seed) {
    return strided ? transposed(noise(type, SHAPE(n[2], n[1], n[0], n[3]), seed), 0, 2)
                   : noise(type, SHAPE(n[0], n[1], n[2], n[3]), seed);
}

/* A call with the shape of a pool. Odd rounds of the geometries use views. */
static struct window_call call_for(int index, uint32_t op) {
    const struct geometry *g = &geometries[index % GEOMETRIES];
    struct window_call call = {op, TENON_INIT(tenon_window_params), .type = F32,
                               .shape = SHAPE(0, 0, g->image[2], g->image[3]),
                               .strided = index / GEOMETRIES % 2};
    for (int axis = 0; axis < 2; axis++) {
        call.window.kernel[axis] = g->kernel[axis];
        call.window.stride[axis] = g->stride[axis];
        call.window.padding[axis] = g->padding[axis];
        call.window.dilation[axis] = g->dilation[axis];
        uint32_t covered = g->dilation[axis] * (g->kernel[axis] - 1) + 1;
        call.shape.n[axis] =
            (g->image[axis] + 2LL * g->padding[axis] - covered) / g->stride[axis] + 1;
    }
    return call;
}

static tenon_operand image_for(int index) {
    return random_input(float_types[index % 3], geometries[index % GEOMETRIES].image,
                        index / GEOMETRIES % 2, 1);
}

START_TEST(conv_2d_agrees) {
    const struct geometry *g = &geometries[_i % GEOMETRIES];
    struct window_call call = call_for(_i, TENON_OP_CONV_2D);
    const int64_t shape[] = {g->kernel[0], g->kernel[1], g->image[2] / g->groups, g->filters};
    tenon_operand kernel = random_input(float_types[_i / 2 % 3], shape, call.strided, 2);
    call.window.groups = g->groups;
    call.shape.n[2] = g->filters;
    call.inputs = INPUTS(as_weight(kernel), image_for(_i));
    assert_call_agrees(&call, 5e-6);
}
END_TEST

/* One token, a few, and several blocks of them. */
static const struct {
    int64_t taps, pixels, channels;
} short_convolutions[] = {{4, 1, 150}, {1, 15, 64}, {16, 7, 3}, {4, 131, 70}};

static float *evaluate_by_channel(const void *argument) {
    const struct window_call *call = argument;
    const int64_t *n = call->shape.n;
    tenon_operand output =
        transposed(constant(call->type, SHAPE(n[2], n[1], n[0], n[3]), NAN), 0, 2);
    ASSERT_OK(run_op(call->op, &call->window, call->inputs, output));
    return values_of(output);
}

START_TEST(short_depthwise_convolutions_agree) {
    int64_t taps = short_convolutions[_i].taps, pixels = short_convolutions[_i].pixels,
            channels = short_convolutions[_i].channels;
    struct window_call call = {TENON_OP_CONV_2D, TENON_INIT(tenon_window_params),
                               INPUTS(as_weight(noise(F32, SHAPE(taps, 1, 1, channels), 2)),
                                      noise(F32, SHAPE(pixels + taps - 1, 1, channels, 2), 1)),
                               SHAPE(pixels, 1, channels, 2), .type = F32};
    for (int axis = 0; axis < 2; axis++) {
        call.window.stride[axis] = call.window.dilation[axis] = 1;
    }
    call.window.groups = channels;
    assert_call_agrees(&call, 5e-6);
    assert_agrees(evaluate_by_channel, &call, pixels * channels * 2, 5e-6);
}
END_TEST

START_TEST(im2col_is_exact) {
    struct window_call call = call_for(_i, TENON_OP_IM2COL);
    const int64_t *n = call.shape.n;
    call.shape = SHAPE(n[2] * call.window.kernel[0] * call.window.kernel[1], n[0], n[1], n[3]);
    call.inputs = INPUTS(image_for(_i));
    call.type = float_types[_i / 2 % 3];
    assert_call_agrees(&call, 0);
}
END_TEST

START_TEST(pools_agree) {
    struct window_call call = call_for(_i, TENON_OP_MAX_POOL);
    call.inputs = INPUTS(image_for(_i));
    assert_call_agrees(&call, 0);
    call.op = TENON_OP_MEAN_POOL;
    call.window.flags = (_i + _i / GEOMETRIES) % 2 ? TENON_WINDOW_SKIP_PADDING : 0;
    assert_call_agrees(&call, 2e-6);
}
END_TEST

START_TEST(max_pool_keeps_a_nan) {
    enum { LENGTH = 40, POISONED = 11 };
    tenon_operand x = constant(F32, SHAPE(LENGTH, 2), 1);
    ((float *)x.memory)[POISONED] = NAN;
    tenon_window_params window = tenon_window(2, 1, 0, 1);
    window.kernel[0] = _i ? 25 : 2;
    int64_t count = LENGTH + 1 - window.kernel[0];
    for (int setting = 0; use_setting(setting); setting++) {
        const float *got = compute(TENON_OP_MAX_POOL, &window, INPUTS(x), SHAPE(count));
        for (int64_t i = 0; i < count; i++) {
            ck_assert(i <= POISONED && POISONED < i + window.kernel[0] ? isnan(got[i])
                                                                       : got[i] == 1);
        }
    }
}
END_TEST

START_TEST(a_convolution_over_65536_samples_agrees) {
    int64_t filters = _i ? 4 : 1;
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    window.padding[0] = 1;
    const struct inputs *inputs =
        INPUTS(noise(F16, SHAPE(3, 1, 2, filters), 1), noise(F32, SHAPE(65536, 1, 2), 2));
    assert_op_agrees(TENON_OP_CONV_2D, &window, inputs, SHAPE(65536, 1, filters), 1e-6);
}
END_TEST

START_TEST(a_convolution_over_no_channels_is_zero) {
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    const struct inputs *inputs = INPUTS(zeros(F32, SHAPE(2, 2, 0, 4)), zeros(F32, SHAPE(2, 2, 0)));
    for (int setting = 0; use_setting(setting); setting++) {
        ASSERT_VALUES(compute(TENON_OP_CONV_2D, &window, inputs, SHAPE(1, 1, 4)), 0, 0, 0, 0);
    }
}
END_TEST

TCase *cpu_window_tests(void) {
    TCase *tests = rig_case("windows");
    tcase_add_loop_test(tests, conv_2d_agrees, 0, 2 * GEOMETRIES);
    tcase_add_loop_test(tests, short_depthwise_convolutions_agree, 0,
                        sizeof short_convolutions / sizeof *short_convolutions);
    tcase_add_loop_test(tests, im2col_is_exact, 0, 2 * GEOMETRIES);
    tcase_add_loop_test(tests, pools_agree, 0, 2 * GEOMETRIES);
    tcase_add_loop_test(tests, max_pool_keeps_a_nan, 0, 2);
    tcase_add_loop_test(tests, a_convolution_over_65536_samples_agrees, 0, 2);
    tcase_add_test(tests, a_convolution_over_no_channels_is_zero);
    return tests;
}
