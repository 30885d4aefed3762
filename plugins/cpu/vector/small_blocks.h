/* The formats whose codes are plain integers under float scales. */
#ifndef CPU_VECTOR_SMALL_BLOCKS_H
#define CPU_VECTOR_SMALL_BLOCKS_H

#include "fields.h"
#include "layouts.h"

/* Four bits of the word at `offset`, each as bit 4 of a byte. */
INLINE vint fifth_bits_at(const char *block, int offset, int quad) {
    return (vint)(bit_masks(word_at(block, offset), quad / 2, quad % 2) & 16);
}

INLINE vint q4_0_codes(const char *block, int quad) {
    return nibbles_at(block, AT(q4_0, codes), quad);
}

INLINE vint q4_1_codes(const char *block, int quad) {
    return nibbles_at(block, AT(q4_1, codes), quad);
}

INLINE vint q5_0_codes(const char *block, int quad) {
    return nibbles_at(block, AT(q5_0, low), quad) | fifth_bits_at(block, AT(q5_0, high), quad);
}

INLINE vint q5_1_codes(const char *block, int quad) {
    return nibbles_at(block, AT(q5_1, low), quad) | fifth_bits_at(block, AT(q5_1, high), quad);
}

/* The codes are centred by an offset of 16, which the minimum gives back. */
INLINE vfloat q5_1_min(const char *block, int group) {
    return multiply_add(first_scale(block, group), splat(16), second_scale(block, group));
}

INLINE vint q8_0_codes(const char *block, int quad) {
    return plus_bytes(word_at(block, AT(q8_0, codes) + 4 * quad), WIDE_OFFSET);
}

INLINE vint bytes_after_a_word(const char *block, int quad) {
    return plus_bytes(word_at(block, 4 + 4 * quad), WIDE_OFFSET);
}

/* A tier with a unit needs three times a scale to be exact, as it is for the narrower ones. */
INLINE vfloat q8_K_scale(const char *block, UNUSED int group) {
    vint bits = in_order(word_at(block, 0)); /* or every group's scale is made at once */
    return (vfloat)(SUM_UNIT == 1 ? bits : bits & ~3);
}

INLINE vint q1_0_codes(const char *block, int quad) {
    return (
        vint)(bit_masks(word_at(block, AT(q1_0, signs) + quad / 8 * 4), quad % 8 / 2, quad % 2) &
              2);
}

/* A quad is one byte, whose four codes are spread to a byte each. */
INLINE vint q2_0_codes(const char *block, int quad) {
    vint codes = bits_at(block, AT(q2_0, codes), 8 * quad, 8);
    codes |= codes << 12;
    return (codes | codes << 6) & 0x03030303;
}

static const strip_format q1_0 = {
    TENON_TYPE_Q1_0, 2, 1, &scaled, {.codes = q1_0_codes, leading_scale}};
static const strip_format q2_0 = {
    TENON_TYPE_Q2_0, 2, 1, &scaled, {.codes = q2_0_codes, leading_scale}};
static const strip_format q4_0 = {
    TENON_TYPE_Q4_0, 2, 8, &scaled, {.codes = q4_0_codes, leading_scale}};
static const strip_format q4_1 = {TENON_TYPE_Q4_1,
                                  0,
                                  0,
                                  &scaled_mins,
                                  {.codes = q4_1_codes, first_scale, .min_scale = second_scale}};
static const strip_format q5_0 = {
    TENON_TYPE_Q5_0, 2, 16, &scaled, {.codes = q5_0_codes, leading_scale}};
static const strip_format q5_1 = {TENON_TYPE_Q5_1,
                                  0,
                                  16,
                                  &scaled_mins,
                                  {.codes = q5_1_codes, first_scale, .min_scale = q5_1_min}};
static const strip_format q8_0 = {
    TENON_TYPE_Q8_0, 2, WIDE_OFFSET, &scaled_wide, {.codes = q8_0_codes, leading_scale}};
static const strip_format q8_1 = {
    TENON_TYPE_Q8_1, 0, WIDE_OFFSET, &scaled_wide, {.codes = bytes_after_a_word, first_scale}};
static const strip_format q8_K = {
    TENON_TYPE_Q8_K, 0, WIDE_OFFSET, &scaled_wide, {.codes = bytes_after_a_word, q8_K_scale}};

STRIP_KERNELS(q1_0)
STRIP_KERNELS(q2_0)
STRIP_KERNELS(q4_0)
STRIP_KERNELS(q4_1)
STRIP_KERNELS(q5_0)
STRIP_KERNELS(q5_1)
STRIP_KERNELS(q8_0)
STRIP_KERNELS(q8_1)
STRIP_KERNELS(q8_K)

static void install_small_blocks(cpu_kernels *kernels) {
    install_format(kernels, &q1_0, gemv_q1_0, unpack_q1_0);
    install_format(kernels, &q2_0, gemv_q2_0, unpack_q2_0);
    install_format(kernels, &q4_0, gemv_q4_0, unpack_q4_0);
    install_format(kernels, &q4_1, gemv_q4_1, unpack_q4_1);
    install_format(kernels, &q5_0, gemv_q5_0, unpack_q5_0);
    install_format(kernels, &q5_1, gemv_q5_1, unpack_q5_1);
    install_format(kernels, &q8_0, gemv_q8_0, unpack_q8_0);
    install_format(kernels, &q8_1, gemv_q8_1, unpack_q8_1);
    install_format(kernels, &q8_K, gemv_q8_K, unpack_q8_K);
}

#endif
