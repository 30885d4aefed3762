/* Every quantized type's encoder, through the copy op. tests/oracle measures their accuracy. */
#include "formats/formats.h"
#include "formats/half.h"
#include "rig.h"

#include <float.h>

enum { LENGTH = 512 };

static const struct encoder {
    uint32_t type;
    /* Uniform noise on n evenly spaced levels has a relative error of 1 / (n - 1), or of 1 / n if
     * it is clipped well. For uneven levels, the n of their widest gap; for a codebook, of its
     * bits. */
    int levels;
    float largest; /* a magnitude that the type reaches whatever the signs of its scales */
} encoders[] = {
    {TENON_TYPE_Q4_0, 16, HALF_MAX * 8},
    {TENON_TYPE_Q4_1, 16, HALF_MAX},
    {TENON_TYPE_Q5_0, 32, HALF_MAX * 16},
    {TENON_TYPE_Q5_1, 32, HALF_MAX},
    {TENON_TYPE_Q8_0, 255, HALF_MAX * 127},
    {TENON_TYPE_Q8_1, 255, HALF_MAX * 127},
    {TENON_TYPE_Q2_K, 4, HALF_MAX * 15},
    {TENON_TYPE_Q3_K, 8, HALF_MAX * 31 * 4},
    {TENON_TYPE_Q4_K, 16, HALF_MAX * 63},
    {TENON_TYPE_Q5_K, 32, HALF_MAX * 63},
    {TENON_TYPE_Q6_K, 64, HALF_MAX * 127 * 32},
    {TENON_TYPE_Q8_K, 255, 0x1p121f * 127},
    {TENON_TYPE_IQ4_NL, 11, HALF_MAX * 113},
    {TENON_TYPE_IQ4_XS, 11, HALF_MAX * 32 * 113},
    {TENON_TYPE_TQ1_0, 3, HALF_MAX},
    {TENON_TYPE_TQ2_0, 3, HALF_MAX},
    {TENON_TYPE_MXFP4, 7, 0x1p125f * 6},
    {TENON_TYPE_NVFP4, 7, 448 * 6},
    {TENON_TYPE_Q1_0, 2, HALF_MAX},
    {TENON_TYPE_Q2_0, 3, HALF_MAX},
    {TENON_TYPE_F8_E4M3, 33, 448},
    {TENON_TYPE_IQ1_S, 3, HALF_MAX * 13},
    {TENON_TYPE_IQ1_M, 3, HALF_MAX * 13},
    {TENON_TYPE_IQ2_XXS, 4, HALF_MAX * 31},
    {TENON_TYPE_IQ2_XS, 4, HALF_MAX * 31},
    {TENON_TYPE_IQ2_S, 4, HALF_MAX * 31},
    {TENON_TYPE_IQ3_XXS, 7, HALF_MAX * 31},
    {TENON_TYPE_IQ3_S, 8, HALF_MAX * 31},
};
enum { ENCODERS = sizeof encoders / sizeof *encoders, CODEBOOKS = 7 /* the last */ };

static tenon_operand encoded(uint32_t type, tenon_operand x) {
    tenon_operand y = zeros(type, SHAPE(x.shape[0], x.shape[1]));
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(x), y));
    return y;
}

/* A row of LENGTH copies of each value. */
static float *round_trip_rows(uint32_t type, const float *values, int count) {
    tenon_operand x = zeros(F32, SHAPE(LENGTH, count));
    for (int i = 0; i < LENGTH * count; i++) {
        ((float *)x.memory)[i] = values[i / LENGTH];
    }
    return values_of(encoded(type, x));
}

START_TEST(every_quantized_type_is_listed) {
    int count = 0;
    for (int t = 0; t < NUMERIC_TYPES; t++) {
        count += !tenon_type_is_float(numeric_types[t]);
    }
    ck_assert_int_eq(count, ENCODERS);
}
END_TEST

START_TEST(noise_errs_as_its_levels_predict) {
    tenon_operand x = noise(F32, SHAPE(LENGTH, 8), 1);
    float *got = values_of(encoded(encoders[_i].type, x));
    ck_assert_double_le(relative_error(got, x.memory, (size_t)tenon_elements(&x)),
                        1.05 / (encoders[_i].levels - 1));
}
END_TEST

START_TEST(every_byte_is_written) {
    tenon_operand x = noise(F32, SHAPE(LENGTH), 1), y = zeros(encoders[_i].type, SHAPE(LENGTH));
    memset(y.memory, 0xff, tenon_span(&y));
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(x), y));
    ck_assert_mem_eq(y.memory, encoded(y.type, x).memory, tenon_span(&y));
}
END_TEST

/* A scale that is not finite would decode to NaN or infinity, and fail both comparisons. */
START_TEST(tiny_values_keep_scales_finite) {
    static const float tiny[] = {0, -0.0f, 1e-40f, 1e-25f, 1e-11f, -1e-36f, -1e-11f, 1e-7f};
    float *got = round_trip_rows(encoders[_i].type, tiny, 8);
    int wrong = 0;
    for (int i = 0; i < 8 * LENGTH; i++) {
        wrong += !(fabsf(got[i] - tiny[i / LENGTH]) <= fabsf(tiny[i / LENGTH]));
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(huge_values_saturate) {
    static const float huge[] = {FLT_MAX, -FLT_MAX};
    float *got = round_trip_rows(encoders[_i].type, huge, 2);
    ck_assert(formats_all_finite(got, (int64_t)2 * LENGTH));
    int wrong = 0;
    for (int i = 0; i < LENGTH; i++) {
        wrong += got[i] < encoders[_i].largest || got[LENGTH + i] > -encoders[_i].largest;
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* These leave a line through the values undetermined, or its offset on the wrong side. */
START_TEST(constants_keep_their_value) {
    static const float constants[] = {1, -1, 0.375f, -96};
    float *got = round_trip_rows(encoders[_i].type, constants, 4);
    int wrong = 0;
    for (int i = 0; i < 4 * LENGTH; i++) {
        wrong += !(fabsf(got[i] / constants[i / LENGTH] - 1) <= 0x1p-9f);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* Row r has noise of about 2^(r - 150), and every fourth row one value that dwarfs the others. */
START_TEST(no_magnitude_does_worse_than_zeros) {
    enum { ROWS = 278 };
    tenon_operand x = noise(F32, SHAPE(256, ROWS), 1);
    float *values = x.memory;
    for (int i = 0; i < 256 * ROWS; i++) {
        int row = i / 256, quiet = row % 4 == 0 && i % 256 != row % 256;
        values[i] = ldexpf(values[i], row - 150 - 20 * quiet);
    }
    float *got = values_of(encoded(encoders[_i].type, x));
    for (size_t row = 0; row < ROWS; row++) {
        double error = 0, energy = 0;
        for (size_t i = 256 * row; i < 256 * (row + 1); i++) {
            error += pow((double)got[i] - values[i], 2);
            energy += pow(values[i], 2);
        }
        ck_assert_msg(error <= energy, "row %zu errs by %g of its energy", row, error / energy);
    }
}
END_TEST

START_TEST(values_that_are_not_finite_name_the_tensor) {
    static const float bad[] = {NAN, INFINITY, -INFINITY};
    for (int b = 0; b < 3; b++) {
        tenon_operand x = zeros(F32, SHAPE(LENGTH)), y = zeros(encoders[_i].type, SHAPE(LENGTH));
        ((float *)x.memory)[LENGTH - 1] = bad[b];
        ASSERT_FAILS(run_op(TENON_OP_COPY, NULL, INPUTS(x), y), TENON_NOT_FINITE, "result");
    }
}
END_TEST

/* Models that were trained in these types must lose nothing. */
START_TEST(ternary_and_fp4_weights_encode_exactly) {
    static const uint32_t types[] = {TENON_TYPE_TQ1_0, TENON_TYPE_TQ2_0, TENON_TYPE_MXFP4};
    tenon_operand x = zeros(F32, SHAPE(LENGTH, 4));
    float *weights = values_of(noise(types[_i], SHAPE(LENGTH, 4), 1));
    memcpy(x.memory, weights, tenon_span(&x));
    ck_assert_mem_eq(values_of(encoded(types[_i], x)), weights, tenon_span(&x));
}
END_TEST

START_TEST(q8_K_sums_its_codes) {
    tenon_operand y = encoded(TENON_TYPE_Q8_K, noise(F32, SHAPE(256), 1));
    const int8_t *codes = (const int8_t *)y.memory + 4;
    int16_t sums[16] = {0};
    for (int i = 0; i < 256; i++) {
        sums[i / 16] += codes[i];
    }
    ck_assert_mem_eq(codes + 256, sums, sizeof sums);
}
END_TEST

static TCase *encoding(void) {
    TCase *tests = rig_case("encoding");
    tcase_add_test(tests, every_quantized_type_is_listed);
    tcase_add_loop_test(tests, noise_errs_as_its_levels_predict, 0, ENCODERS);
    tcase_add_loop_test(tests, every_byte_is_written, 0, ENCODERS);
    tcase_add_loop_test(tests, tiny_values_keep_scales_finite, 0, ENCODERS);
    tcase_add_loop_test(tests, huge_values_saturate, 0, ENCODERS);
    tcase_add_loop_test(tests, constants_keep_their_value, 0, ENCODERS - CODEBOOKS);
    tcase_add_loop_test(tests, no_magnitude_does_worse_than_zeros, 0, ENCODERS);
    tcase_add_loop_test(tests, values_that_are_not_finite_name_the_tensor, 0, ENCODERS);
    tcase_add_loop_test(tests, ternary_and_fp4_weights_encode_exactly, 0, 3);
    tcase_add_test(tests, q8_K_sums_its_codes);
    return tests;
}

int main(void) {
    return run_suite("encoders", (TCase * (*const[])(void)){encoding, NULL});
}
