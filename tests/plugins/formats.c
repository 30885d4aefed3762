/* The scalar formats, on blocks that are worked out by hand from their layouts. */
#include "formats/formats.h"
#include "formats/half.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>

enum { LENGTH = 256 };

static const uint32_t quantized[] = {TENON_TYPE_Q4_0, TENON_TYPE_Q5_0, TENON_TYPE_Q8_0};
/* For each of those, the steps from 0 to the value of the largest magnitude. */
static const float steps[] = {8, 16, 127};

static _Alignas(4) uint8_t bytes[LENGTH * sizeof(float)];
static float decoded[LENGTH];

static void decode_block(uint32_t type) {
    format_of(type)->decode(decoded, bytes, tenon_type(type)->block_length);
}

static void round_trip(uint32_t type, const float *values) {
    format_of(type)->encode(bytes, values, LENGTH);
    format_of(type)->decode(decoded, bytes, LENGTH);
}

static void put_half(size_t offset, float value) {
    uint16_t half = float_to_half(value);
    memcpy(bytes + offset, &half, sizeof half);
}

START_TEST(halves_have_their_values) {
    ck_assert_float_eq(half_to_float(0x3c00), 1);
    ck_assert_float_eq(half_to_float(0xc100), -2.5);
    ck_assert_float_eq(half_to_float(0x0001), 0x1p-24);
    ck_assert_float_eq(half_to_float(0x03ff), 1023 * 0x1p-24);
    ck_assert_float_eq(half_to_float(0x7bff), 65504);
    ck_assert_float_eq(half_to_float(0xfc00), -INFINITY);
    ck_assert_uint_eq(float_to_bits(half_to_float(0x8000)), 0x80000000);
    ck_assert_float_eq(bfloat_to_float(0xc020), -2.5);
    ck_assert_uint_eq(float_to_half(1e30f), 0x7c00);
    ck_assert_uint_eq(float_to_half(-1e-40f), 0x8000);
}
END_TEST

static const struct narrow_float {
    float (*widen)(uint16_t);
    uint16_t (*narrow)(float);
    uint16_t infinity;
} narrow_floats[] = {{half_to_float, float_to_half, 0x7c00},
                     {bfloat_to_float, float_to_bfloat, 0x7f80}};

/* Every finite value, and both sides of the tie above it, up to the one that gives infinity. */
START_TEST(narrowing_rounds_to_nearest_even) {
    const struct narrow_float *type = &narrow_floats[_i];
    int wrong = 0;
    for (uint16_t code = 0; code < type->infinity; code++) {
        float value = type->widen(code);
        uint16_t below = code + 1 == type->infinity ? code - 1 : code;
        float tie = value + (type->widen(below + 1) - type->widen(below)) / 2;
        wrong += type->narrow(value) != code;
        wrong += type->narrow(-value) != (code | 0x8000);
        wrong += type->narrow(nextafterf(tie, 0)) != code;
        wrong += type->narrow(tie) != code + code % 2;
        wrong += type->narrow(nextafterf(tie, INFINITY)) != code + 1;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_uint_eq(type->narrow(INFINITY), type->infinity);
    ck_assert_float_nan(type->widen(type->narrow(bits_to_float(0x7f800001))));
    ck_assert_float_nan(type->widen(type->narrow(bits_to_float(0xffffffff))));
}
END_TEST

START_TEST(q4_0_layout) {
    put_half(0, 0.5f);
    bytes[2 + 3] = 0xf1;
    decode_block(TENON_TYPE_Q4_0);
    ck_assert_float_eq(decoded[0], -4);
    ck_assert_float_eq(decoded[3], -3.5);
    ck_assert_float_eq(decoded[19], 3.5);
}
END_TEST

START_TEST(q5_0_layout) {
    put_half(0, 2);
    memcpy(bytes + 2, &(uint32_t){1 << 19}, 4); /* the high bit of value 19 */
    bytes[6 + 3] = 0xf1;
    decode_block(TENON_TYPE_Q5_0);
    ck_assert_float_eq(decoded[0], -32);
    ck_assert_float_eq(decoded[3], -30);
    ck_assert_float_eq(decoded[19], 30);
}
END_TEST

START_TEST(q8_0_layout) {
    put_half(0, -65504);
    bytes[2] = 0x80;
    bytes[33] = 0x7f;
    decode_block(TENON_TYPE_Q8_0);
    ck_assert_float_eq(decoded[0], 65504 * 128);
    ck_assert_float_eq(decoded[31], -65504 * 127);
}
END_TEST

START_TEST(q4_K_layout) {
    put_half(0, 2);
    put_half(2, 0.5f);
    bytes[4 + 1] = 3 << 6 | 5;  /* s[1] = 5,  s[5] = 48 + 2 */
    bytes[4 + 5] = 1 << 6 | 63; /* m[1] = 63, m[5] = 16 + 7 */
    bytes[4 + 9] = 0x72;
    bytes[16 + 4] = 0x9f;      /* values 4 and 36 */
    bytes[16 + 64 + 1] = 0xf3; /* values 129 and 161 */
    decode_block(TENON_TYPE_Q4_K);
    ck_assert_float_eq(decoded[4], 0);
    ck_assert_float_eq(decoded[36], 2 * 5 * 9 - 0.5 * 63);
    ck_assert_float_eq(decoded[160], -0.5 * 23);
    ck_assert_float_eq(decoded[161], 2 * 50 * 15 - 0.5 * 23);
}
END_TEST

START_TEST(q6_K_layout) {
    put_half(208, 0.25f);
    bytes[192 + 10] = 3;    /* values 160 to 175 */
    bytes[192 + 14] = 0x80; /* values 224 to 239 */
    bytes[64 + 33] = 0xf5;  /* values 225 and 161 */
    bytes[128 + 33] = 0xc4; /* values 225, 193, 161 and 129 */
    decode_block(TENON_TYPE_Q6_K);
    ck_assert_float_eq(decoded[160], 0.25 * 3 * -32);
    ck_assert_float_eq(decoded[161], 0.25 * 3 * (21 - 32));
    ck_assert_float_eq(decoded[225], 0.25 * -128 * 31);
    ck_assert_float_eq(decoded[129], 0);
}
END_TEST

START_TEST(q8_1_and_q8_K_layouts) {
    put_half(0, 0.5f);
    put_half(2, NAN); /* the sum */
    bytes[4] = 0x80;
    bytes[35] = 0x7f;
    decode_block(TENON_TYPE_Q8_1);
    ck_assert_float_eq(decoded[0], -64);
    ck_assert_float_eq(decoded[31], 63.5);
    memcpy(bytes, &(float){0x1p100f}, sizeof(float));
    decode_block(TENON_TYPE_Q8_K);
    ck_assert_float_eq(decoded[0], -0x1p107);
    ck_assert_float_eq(decoded[31], 127 * 0x1p100);
}
END_TEST

START_TEST(mxfp4_scales_reach_both_ends_of_f32) {
    static const uint8_t exponents[] = {0, 1, 127, 134, 254};
    static const float scales[] = {0x1p-127f, 0x1p-126f, 1, 128, 0x1p127f};
    bytes[0] = exponents[_i];
    memset(bytes + 1, 0x22, 16); /* 1.0 */
    decode_block(TENON_TYPE_MXFP4);
    for (int i = 0; i < 32; i++) {
        ck_assert_float_eq(decoded[i], scales[_i]);
    }
}
END_TEST

START_TEST(nvfp4_layout) {
    memcpy(bytes, (const uint8_t[]){0x01, 0x38, 0x7e, 0x7f}, 4);
    memset(bytes + 4, 0xf2, 32); /* -6.0 and 1.0 */
    decode_block(TENON_TYPE_NVFP4);
    ck_assert_float_eq(decoded[7], 0x1p-9);
    ck_assert_float_eq(decoded[24], -6);
    ck_assert_float_eq(decoded[32], 448);
    ck_assert_float_eq(decoded[48], 0);
}
END_TEST

/* Each block's extreme is -1, so no value lies beyond the short side's last code. */
START_TEST(encoding_finds_the_nearest_code) {
    float values[LENGTH];
    uint64_t seed = 1;
    for (int i = 0; i < LENGTH; i++) {
        values[i] = i % 32 == i / 32 ? -1 : 0.9f * random_float(&seed);
    }
    round_trip(quantized[_i], values);
    for (int i = 0; i < LENGTH; i++) {
        ck_assert_float_le(fabsf(decoded[i] - values[i]), 0.5 / steps[_i] + 0x1p-11);
    }
}
END_TEST

START_TEST(extreme_values_keep_scales_finite) {
    static const float cases[] = {0, -0.0f, 1e-40f, 1e-25f, 1e-11f, 1e7f, -1e30f, FLT_MAX};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        float values[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            values[i] = cases[c];
        }
        round_trip(quantized[_i], values);
        float wanted = fabsf(cases[c]) < 1 ? 0 : copysignf(HALF_MAX * steps[_i], cases[c]);
        for (int i = 0; i < LENGTH; i++) {
            ck_assert_float_eq(decoded[i], wanted);
        }
    }
}
END_TEST

START_TEST(non_finite_values_are_found) {
    ck_assert(formats_all_finite((const float[]){FLT_MAX, -0.0f, 1e-40f, NAN}, 3));
    ck_assert(!formats_all_finite((const float[]){0, 0, NAN}, 3));
    ck_assert(!formats_all_finite((const float[]){-INFINITY, 0}, 2));
}
END_TEST

START_TEST(exactly_the_numeric_types_have_formats) {
    for (uint32_t type = 0; type <= TENON_TYPE_LIMIT; type++) {
        ck_assert_int_eq(format_of(type) != NULL, tenon_type(type) && !tenon_type_is_integer(type));
    }
    ck_assert_ptr_null(format_of(UINT32_MAX));
}
END_TEST

/* Each type's fields of more than a byte, and digests of what x86-64 decodes from seeded blocks and
 * from the blocks that it encodes. */
static const struct portable_type {
    uint32_t type;
    struct {
        int start, width, count, stride;
    } fields[2];
    uint32_t decoded, encoded;
} portable_types[] = {
    {TENON_TYPE_F32, {{0, 4, 1, 4}}, 0x52b69887, 0xd6a376c2},
    {TENON_TYPE_F16, {{0, 2, 1, 2}}, 0x57b1182a, 0xa45e1131},
    {TENON_TYPE_BF16, {{0, 2, 1, 2}}, 0x1b7afb40, 0xc2e71789},
    {TENON_TYPE_Q4_0, {{0, 2, 1, 2}}, 0x0c91b3be, 0x45bcb41d},
    {TENON_TYPE_Q4_1, {{0, 2, 2, 2}}, 0xb7edba4e, 0xd9d37180},
    {TENON_TYPE_Q5_0, {{0, 2, 1, 2}, {2, 4, 1, 4}}, 0xfb0363c9, 0x01a00458},
    {TENON_TYPE_Q5_1, {{0, 2, 2, 2}, {4, 4, 1, 4}}, 0x92405f2b, 0xa630b1e5},
    {TENON_TYPE_Q8_0, {{0, 2, 1, 2}}, 0x018645c3, 0x53877532},
    {TENON_TYPE_Q8_1, {{0, 2, 2, 2}}, 0x352e3dce, 0x53877532},
    {TENON_TYPE_Q2_K, {{80, 2, 2, 2}}, 0x74702f89, 0x43477d07},
    {TENON_TYPE_Q3_K, {{108, 2, 1, 2}}, 0x72a6a36c, 0x0648e2d3},
    {TENON_TYPE_Q4_K, {{0, 2, 2, 2}}, 0x51d0efaa, 0xa3408313},
    {TENON_TYPE_Q5_K, {{0, 2, 2, 2}}, 0x94b491c7, 0xab0ca715},
    {TENON_TYPE_Q6_K, {{208, 2, 1, 2}}, 0x4126af59, 0xbb8eeaab},
    {TENON_TYPE_Q8_K, {{0, 4, 1, 4}, {260, 2, 16, 2}}, 0x7e2040d7, 0xebd19fcb},
    {TENON_TYPE_IQ1_S, {{0, 2, 1, 2}, {34, 2, 8, 2}}, 0x4a23f573, 0x6aaf78e1},
    {TENON_TYPE_IQ1_M, {{48, 2, 4, 2}}, 0x402e4fba, 0x0954b707},
    {TENON_TYPE_IQ2_XXS, {{0, 2, 1, 2}, {6, 4, 8, 8}}, 0x875fd690, 0x03a9fb92},
    {TENON_TYPE_IQ2_XS, {{0, 2, 33, 2}}, 0xd8944f08, 0x17c70bd4},
    {TENON_TYPE_IQ2_S, {{0, 2, 1, 2}}, 0x00b48e51, 0x92c62fa4},
    {TENON_TYPE_IQ3_XXS, {{0, 2, 1, 2}, {66, 4, 8, 4}}, 0xd3ddf1c8, 0x0e9f9906},
    {TENON_TYPE_IQ3_S, {{0, 2, 1, 2}}, 0x12e5b070, 0x9632494d},
    {TENON_TYPE_IQ4_NL, {{0, 2, 1, 2}}, 0x498e0459, 0x7e4d5f16},
    {TENON_TYPE_IQ4_XS, {{0, 2, 2, 2}}, 0xdedf222b, 0xfd2bb012},
    {TENON_TYPE_TQ1_0, {{52, 2, 1, 2}}, 0x9fbf4bcf, 0xeecfbaec},
    {TENON_TYPE_TQ2_0, {{64, 2, 1, 2}}, 0x6e9cec99, 0xeecfbaec},
    {TENON_TYPE_MXFP4, {{0}}, 0xd4ecc96c, 0xec58340b},
    {TENON_TYPE_NVFP4, {{0}}, 0xa659c7c1, 0xea24f9c4},
    {TENON_TYPE_Q1_0, {{0, 2, 1, 2}}, 0xa022193c, 0xc73721f1},
    {TENON_TYPE_Q2_0, {{0, 2, 1, 2}}, 0xad246b81, 0xc8fa7eb1},
    {TENON_TYPE_F8_E4M3, {{0}}, 0x3f3d9587, 0x17619fe6},
};

/* Fills `bytes` with blocks whose fields have the same values in either byte order. */
static void draw_blocks(const struct portable_type *it, uint64_t *seed) {
    static uint8_t little[sizeof bytes];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = little[i] = (uint8_t)random_bits(seed);
    }
    int step = (int)tenon_type(it->type)->block_bytes;
    for (int block = 0; block + step <= (int)sizeof bytes && IS_BIG_ENDIAN; block += step) {
        for (int f = 0; f < 2; f++) {
            int width = it->fields[f].width;
            for (int i = 0; i < it->fields[f].count * width; i++) {
                int start = block + it->fields[f].start + i / width * it->fields[f].stride;
                bytes[start + i % width] = little[start + width - 1 - i % width];
            }
        }
    }
}

/* Machines differ in the NaNs that they make. */
static uint32_t digest_decoded(uint32_t digest) {
    for (int i = 0; i < LENGTH; i++) {
        digest = (digest ^ (isnan(decoded[i]) ? 1 : float_to_bits(decoded[i]))) * 0x9e3779b1;
        digest ^= digest >> 15;
    }
    return digest;
}

START_TEST(every_machine_gives_the_same_values) {
    const struct portable_type *it = &portable_types[_i];
    uint64_t seed = 1;
    uint32_t from_random = 0, from_encoded = 0;
    for (int round = 0; round < 8; round++) {
        draw_blocks(it, &seed);
        format_of(it->type)->decode(decoded, bytes, LENGTH);
        from_random = digest_decoded(from_random);
        float values[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            values[i] = random_float(&seed) * (float)(1 + (i >> 5));
        }
        round_trip(it->type, values);
        from_encoded = digest_decoded(from_encoded);
    }
    ck_assert_msg(from_random == it->decoded && from_encoded == it->encoded,
                  "%s gives 0x%08x, 0x%08x", tenon_type(it->type)->name, from_random, from_encoded);
}
END_TEST

static void clear(void) {
    memset(bytes, 0, sizeof bytes);
}

static TCase *formats(void) {
    TCase *tests = tcase_create("formats");
    tcase_add_checked_fixture(tests, clear, NULL);
    tcase_add_test(tests, halves_have_their_values);
    tcase_add_loop_test(tests, narrowing_rounds_to_nearest_even, 0, 2);
    tcase_add_test(tests, q4_0_layout);
    tcase_add_test(tests, q5_0_layout);
    tcase_add_test(tests, q8_0_layout);
    tcase_add_test(tests, q4_K_layout);
    tcase_add_test(tests, q6_K_layout);
    tcase_add_test(tests, q8_1_and_q8_K_layouts);
    tcase_add_loop_test(tests, mxfp4_scales_reach_both_ends_of_f32, 0, 5);
    tcase_add_test(tests, nvfp4_layout);
    tcase_add_loop_test(tests, encoding_finds_the_nearest_code, 0, 3);
    tcase_add_loop_test(tests, extreme_values_keep_scales_finite, 0, 3);
    tcase_add_test(tests, non_finite_values_are_found);
    tcase_add_test(tests, exactly_the_numeric_types_have_formats);
    tcase_add_loop_test(tests, every_machine_gives_the_same_values, 0,
                        sizeof portable_types / sizeof *portable_types);
    return tests;
}

int main(void) {
    return run_suite("formats", (TCase * (*const[])(void)){formats, NULL});
}
