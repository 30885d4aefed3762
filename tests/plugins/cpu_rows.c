#include "cpu.h"

static const double BOUND = 5e-7;
static const int64_t lengths[] = {2, 10, 18, 130, 4110};

/* Dense f32, and a transposed f16. */
static tenon_operand input(int variant, int64_t length, uint64_t seed) {
    return variant ? transposed(noise(F16, SHAPE(3, length, 4), seed), 0, 1)
                   : noise(F32, SHAPE(length, 3, 4), seed);
}

START_TEST(elementwise_ops_agree) {
    int64_t n = lengths[_i / 2];
    tenon_operand x = input(_i % 2, n, 1);
    struct shape shape = SHAPE(n, 3, 4);
    assert_op_agrees(TENON_OP_SILU, NULL, INPUTS(x), shape, BOUND);
    assert_op_agrees(TENON_OP_GELU, NULL, INPUTS(x), shape, BOUND);
    assert_op_agrees(TENON_OP_SWIGLU, NULL, INPUTS(x, input(1, n, 2)), shape, BOUND);
    assert_op_agrees(TENON_OP_ADD, NULL, INPUTS(x, noise(F32, SHAPE(n / 2, 1, 2), 2)), shape,
                     BOUND);
    assert_op_agrees(TENON_OP_MUL, NULL, INPUTS(x, noise(BF16, SHAPE(1, 3), 2)), shape, BOUND);
}
END_TEST

START_TEST(activations_reach_their_limits) {
    tenon_operand x = listed(F32, SHAPE(7), VALUES(100, 1e30, -100, -1e30, -INFINITY, 14, -14));
    for (int i = 0; use_setting(i); i++) {
        const float *got = compute(_i ? TENON_OP_GELU : TENON_OP_SILU, NULL, INPUTS(x), SHAPE(7));
        ASSERT_VALUES(got, 100, 1e30, 0, 0, 0, _i ? 14 : 14 / (1 + exp(-14)),
                      _i ? 0 : -14 / (1 + exp(14)));
    }
}
END_TEST

static const uint32_t unary_ops[] = {
    TENON_OP_SILU, TENON_OP_GELU,    TENON_OP_GELU_ERF,    TENON_OP_GELU_QUICK, TENON_OP_RELU,
    TENON_OP_ELU,  TENON_OP_SIGMOID, TENON_OP_HARDSIGMOID, TENON_OP_HARDSWISH,  TENON_OP_TANH,
    TENON_OP_ABS,  TENON_OP_SGN,     TENON_OP_NEG,         TENON_OP_STEP,       TENON_OP_SQR,
    TENON_OP_SQRT, TENON_OP_LOG,     TENON_OP_EXP};

/* Every exponent of f32, both signs, the infinities and NaN. */
START_TEST(unary_ops_are_right_everywhere) {
    enum { COUNT = 1 << 14 };
    tenon_operand x = zeros(F32, SHAPE(COUNT));
    for (uint32_t i = 0; i < COUNT; i++) {
        ((uint32_t *)x.memory)[i] = i << 18;
    }
    const float *in = x.memory, *wanted = compute(unary_ops[_i], NULL, INPUTS(x), SHAPE(COUNT));
    for (int setting = 0; use_setting(setting); setting += 2) {
        const float *got = compute(unary_ops[_i], NULL, INPUTS(x), SHAPE(COUNT));
        uint32_t i = 0;
        /* The activations that fade to 0 are held to the precision of their input's size. */
        while (i < COUNT &&
               (got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i])) ||
                fabsf(got[i] - wanted[i]) <=
                    1e-6f * fmaxf(fabsf(wanted[i]), 0.1f * fminf(fabsf(in[i]), 1)) + 0x1p-148f)) {
            i++;
        }
        ck_assert_msg(i == COUNT, "%s on %s: %g gives %g, not %g", tenon_op_name(unary_ops[_i]),
                      rig.isa ? rig.isa : "the best tier", in[i % COUNT], got[i % COUNT],
                      wanted[i % COUNT]);
    }
}
END_TEST

START_TEST(norms_and_softmax_agree) {
    int64_t n = lengths[_i / 2];
    tenon_operand x = input(_i % 2, n, 1), mask = noise(F32, SHAPE(n, 3), 2);
    struct shape shape = SHAPE(n, 3, 4);
    tenon_norm_params norm = {sizeof norm, 1e-2f};
    assert_op_agrees(TENON_OP_NORM, &norm, INPUTS(x), shape, BOUND);
    assert_op_agrees(TENON_OP_RMS_NORM, &norm, INPUTS(x), shape, BOUND);
    for (int64_t i = 0; i <= n; i++) { /* all of one row, and a cell of the next */
        ((float *)mask.memory)[i] = -INFINITY;
    }
    tenon_softmax_params softmax = {sizeof softmax, 3, 2};
    assert_op_agrees(TENON_OP_SOFTMAX, &softmax, INPUTS(x, mask), shape, BOUND);
    assert_op_agrees(TENON_OP_SOFTMAX, &softmax, INPUTS(x, ABSENT, noise(F32, SHAPE(4), 3)), shape,
                     BOUND);
}
END_TEST

START_TEST(rope_agrees) {
    int64_t n = lengths[_i / 2];
    tenon_operand x = input(_i % 2, n, 1);
    tenon_operand positions = listed(I32, SHAPE(4), VALUES(0, 3, -7, 1000000));
    for (uint32_t pairing = 0; pairing < 2; pairing++) {
        tenon_rope_params plain = {sizeof plain, pairing, n, 10000, 1, .magnitude = 1};
        assert_op_agrees(TENON_OP_ROPE, &plain, INPUTS(x, positions), SHAPE(n, 3, 4), BOUND);
        tenon_rope_params yarn = {sizeof yarn, pairing, n - 2, 500, 0.25f,
                                  1.1f,        1,       32,    1,   .yarn_context = 2048};
        assert_op_agrees(TENON_OP_ROPE, &yarn,
                         INPUTS(x, positions, constant(F32, SHAPE(n / 2 - 1), 1.5)), SHAPE(n, 3, 4),
                         BOUND);
    }
}
END_TEST

static float *store_rows(const void *call) {
    tenon_operand table = zeros(*(const uint32_t *)call, SHAPE(2080, 5, 2));
    tenon_operand rows = noise(F32, SHAPE(2080, 3, 2), 1);
    ASSERT_OK(run_op(TENON_OP_SET_ROWS, NULL, INPUTS(rows, listed(I64, SHAPE(3), VALUES(4, 0, 2))),
                     table));
    return values_of(table);
}

static float *copy_to_a_transposed_view(const void *call) {
    tenon_operand to = transposed(zeros(*(const uint32_t *)call, SHAPE(3, 301)), 0, 1);
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(noise(F32, SHAPE(301, 3), 1)), to));
    return values_of(to);
}

START_TEST(moves_are_exact) {
    uint32_t type = numeric_types[_i];
    tenon_operand table = noise(type, SHAPE(2304, 5, 2), 1);
    assert_op_agrees(TENON_OP_COPY, NULL, INPUTS(table), SHAPE(2304, 5, 2), 0);
    assert_op_agrees(TENON_OP_GET_ROWS, NULL,
                     INPUTS(table, listed(I32, SHAPE(2, 2), VALUES(4, 4, 0, 3))), SHAPE(2304, 2, 2),
                     0);
    if (tenon_type(type)->block_length <= 32) {
        assert_agrees(store_rows, &type, (size_t)2080 * 10, 0);
    }
    if (tenon_type_is_float(type)) {
        assert_agrees(copy_to_a_transposed_view, &type, 903, 0);
    }
}
END_TEST

START_TEST(every_f16_converts_exactly) {
    tenon_operand halves = zeros(F16, SHAPE(1 << 16));
    for (uint32_t i = 0; i < 1 << 16; i++) {
        ((uint16_t *)halves.memory)[i] = (uint16_t)i;
    }
    const float *wanted = values_of(halves);
    for (int i = 0; use_setting(i); i++) {
        const float *got = compute(TENON_OP_COPY, NULL, INPUTS(halves), SHAPE(1 << 16));
        int wrong = 0;
        for (uint32_t k = 0; k < 1 << 16; k++) {
            wrong += isnan(wanted[k]) ? !isnan(got[k]) : got[k] != wanted[k];
        }
        ck_assert_int_eq(wrong, 0);
    }
}
END_TEST

START_TEST(bad_values_are_errors) {
    tenon_operand table = zeros(F32, SHAPE(32, 2)), row = constant(F32, SHAPE(32), NAN);
    tenon_operand index = listed(I32, SHAPE(1), VALUES(_i ? -1 : 2));
    rig.backend = "cpu";
    ASSERT_FAILS(run_op(TENON_OP_GET_ROWS, NULL, INPUTS(table, index), row), TENON_OUT_OF_RANGE,
                 "result");
    ASSERT_FAILS(run_op(TENON_OP_SET_ROWS, NULL, INPUTS(row, index), table), TENON_OUT_OF_RANGE,
                 "result");
    ASSERT_FAILS(run_op(TENON_OP_COPY, NULL, INPUTS(row), zeros(TENON_TYPE_Q8_0, SHAPE(32))),
                 TENON_NOT_FINITE, "result");
}
END_TEST

TCase *cpu_row_tests(void) {
    TCase *tests = rig_case("rows");
    tcase_add_loop_test(tests, elementwise_ops_agree, 0, 10);
    tcase_add_loop_test(tests, activations_reach_their_limits, 0, 2);
    tcase_add_loop_test(tests, unary_ops_are_right_everywhere, 0,
                        sizeof unary_ops / sizeof *unary_ops);
    tcase_add_loop_test(tests, norms_and_softmax_agree, 0, 10);
    tcase_add_loop_test(tests, rope_agrees, 0, 10);
    tcase_add_loop_test(tests, moves_are_exact, 0, NUMERIC_TYPES);
    tcase_add_test(tests, every_f16_converts_exactly);
    tcase_add_loop_test(tests, bad_values_are_errors, 0, 2);
    return tests;
}
