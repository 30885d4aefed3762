/* The encode op: that each of its inputs lowers the error that it stands for. */
#include "formats/formats.h"
#include "rig.h"

enum { LENGTH = 512, ROWS = 11, RUNS = LENGTH / 32 };
#define LIKENESS 0.9

static float *searched(uint32_t type, const struct inputs *inputs) {
    tenon_operand y = zeros(type, SHAPE(LENGTH, ROWS));
    ASSERT_OK(run_op(TENON_OP_ENCODE, NULL, inputs, y));
    return values_of(y);
}

/* Sums of three, which thin out toward their ends as weights do. */
static tenon_operand weights(void) {
    tenon_operand x = noise(F32, SHAPE(LENGTH, ROWS), 1);
    for (int seed = 2; seed < 4; seed++) {
        const float *more = noise(F32, SHAPE(LENGTH, ROWS), seed).memory;
        for (int i = 0; i < LENGTH * ROWS; i++) {
            ((float *)x.memory)[i] += more[i];
        }
    }
    return x;
}

static tenon_operand uneven_importance(void) {
    tenon_operand importance = zeros(F32, SHAPE(LENGTH));
    for (int i = 0; i < LENGTH; i++) {
        ((float *)importance.memory)[i] = i % 16 == 5 ? 300 : 1;
    }
    return importance;
}

/* For inputs that are each much like the one before. */
static tenon_operand to_the_next_value(void) {
    tenon_operand feedback = zeros(F32, SHAPE(LENGTH, LENGTH));
    for (int j = 0; j + 1 < LENGTH; j++) {
        ((float *)feedback.memory)[j * LENGTH + j + 1] = (float)LIKENESS;
    }
    return feedback;
}

static double loss(const float *got, tenon_operand x, const float *importance, double likeness) {
    double sum = 0, error = 0;
    for (int i = 0; i < LENGTH * ROWS; i++) {
        error = ((float *)x.memory)[i] - got[i] + (i % LENGTH ? likeness * error : 0);
        sum += (importance ? importance[i % LENGTH] : 1) * error * error;
    }
    return sum;
}

static uint32_t searched_type(int index) {
    for (int t = 0; t < NUMERIC_TYPES; t++) {
        if (format_of(numeric_types[t])->grid && index-- == 0) {
            return numeric_types[t];
        }
    }
    ck_abort_msg("too few types have a search");
    return 0;
}

enum { SEARCHED_TYPES = 25 };

START_TEST(importance_lowers_the_weighted_error) {
    tenon_operand x = weights(), importance = uneven_importance();
    double plain = loss(searched(searched_type(_i), INPUTS(x)), x, importance.memory, 0);
    ck_assert_double_lt(
        loss(searched(searched_type(_i), INPUTS(x, importance)), x, importance.memory, 0), plain);
}
END_TEST

/* Without feedback the loss is 1 / (1 - 0.81) times the squared error, and with it once, if the
 * levels reach far enough. A codebook gains only between its entries. */
START_TEST(feedback_lowers_the_carried_error) {
    uint32_t type = searched_type(_i);
    tenon_operand x = weights();
    double plain = loss(searched(type, INPUTS(x)), x, NULL, LIKENESS);
    double carried =
        loss(searched(type, INPUTS(x, ABSENT, to_the_next_value())), x, NULL, LIKENESS);
    bool has_4_bits = tenon_type(type)->block_bytes * 2 >= tenon_type(type)->block_length;
    ck_assert_double_lt(carried, (has_4_bits ? 0.35 : 0.9) * plain);
}
END_TEST

START_TEST(an_order_is_as_if_the_runs_had_moved) {
    tenon_operand x = weights(), moved = zeros(F32, SHAPE(LENGTH, ROWS));
    tenon_operand order = zeros(I32, SHAPE(RUNS)), importance = uneven_importance();
    for (int i = 0; i < LENGTH * ROWS; i++) {
        ((int32_t *)order.memory)[i % RUNS] = i % RUNS ^ 13;
        ((float *)moved.memory)[i] = ((float *)x.memory)[i ^ 13 * 32];
    }
    float *got = searched(searched_type(_i), INPUTS(x, importance, to_the_next_value(), order));
    float *wanted = searched(searched_type(_i), INPUTS(moved, importance, to_the_next_value()));
    int wrong = 0;
    for (int i = 0; i < LENGTH * ROWS; i++) {
        wrong += got[i ^ 13 * 32] != wanted[i];
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(the_cpu_gives_the_bits_of_the_reference) {
    const struct inputs *inputs = INPUTS(weights(), uneven_importance(), to_the_next_value());
    float *wanted = searched(searched_type(_i), inputs);
    rig.backend = "cpu";
    ck_assert_mem_eq(searched(searched_type(_i), inputs), wanted, sizeof *wanted * LENGTH * ROWS);
}
END_TEST

START_TEST(guides_that_are_not_finite_leave_the_blocks_finite) {
    static const double bad[] = {NAN, INFINITY, -1e30};
    double value = bad[_i % 3];
    float *got = searched(searched_type(_i), INPUTS(weights(), constant(F32, SHAPE(LENGTH), value),
                                                    constant(F32, SHAPE(LENGTH, LENGTH), value)));
    ck_assert(formats_all_finite(got, (int64_t)LENGTH * ROWS));
}
END_TEST

START_TEST(ternary_weights_encode_exactly) {
    static const uint32_t types[] = {TENON_TYPE_TQ1_0, TENON_TYPE_TQ2_0, TENON_TYPE_Q2_0};
    tenon_operand x = weights();
    float *values = x.memory;
    for (int i = 0; i < LENGTH * ROWS; i++) {
        values[i] = 0.375f * (float)((values[i] > 0.5f) - (values[i] < -0.5f));
    }
    ck_assert_double_eq(loss(searched(types[_i], INPUTS(x)), x, NULL, 0), 0);
    ck_assert_double_eq(loss(searched(types[_i], INPUTS(x, uneven_importance())), x, NULL, 0), 0);
}
END_TEST

START_TEST(wrong_operands_are_refused) {
    tenon_operand x = weights(), y = zeros(TENON_TYPE_Q4_0, SHAPE(LENGTH, ROWS));
    tenon_operand row = zeros(F32, SHAPE(32));
    ASSERT_FAILS(run_op(TENON_OP_ENCODE, NULL, INPUTS(row), y), TENON_INVALID, "of one shape");
    ASSERT_FAILS(run_op(TENON_OP_ENCODE, NULL, INPUTS(x, row), y), TENON_INVALID, "importance");
    ASSERT_FAILS(run_op(TENON_OP_ENCODE, NULL, INPUTS(x, ABSENT, x), y), TENON_INVALID, "feedback");
    ASSERT_FAILS(run_op(TENON_OP_ENCODE, NULL, INPUTS(x, ABSENT, ABSENT, row), y), TENON_INVALID,
                 "order");
    ASSERT_FAILS(run_op(TENON_OP_ENCODE, NULL, INPUTS(x), zeros(F16, SHAPE(LENGTH, ROWS))),
                 TENON_INVALID, "no blocks");
    ASSERT_FAILS(
        run_op(TENON_OP_ENCODE, NULL, INPUTS(x), zeros(TENON_TYPE_Q8_K, SHAPE(LENGTH, ROWS))),
        TENON_UNSUPPORTED, "no search");
}
END_TEST

static TCase *searching(void) {
    TCase *tests = rig_case("searching");
    tcase_add_loop_test(tests, importance_lowers_the_weighted_error, 0, SEARCHED_TYPES);
    tcase_add_loop_test(tests, feedback_lowers_the_carried_error, 0, SEARCHED_TYPES);
    tcase_add_loop_test(tests, an_order_is_as_if_the_runs_had_moved, 0, SEARCHED_TYPES);
    tcase_add_loop_test(tests, the_cpu_gives_the_bits_of_the_reference, 0, SEARCHED_TYPES);
    tcase_add_loop_test(tests, guides_that_are_not_finite_leave_the_blocks_finite, 0,
                        SEARCHED_TYPES);
    tcase_add_loop_test(tests, ternary_weights_encode_exactly, 0, 3);
    tcase_add_test(tests, wrong_operands_are_refused);
    return tests;
}

int main(void) {
    return run_suite("searches", (TCase * (*const[])(void)){searching, NULL});
}
