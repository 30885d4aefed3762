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
    .type = TENON_TYPE_Q1_0,
    .lead_bytes = 2,
    .offset = 1,
    .shape = &scaled_32,
    .read = {.codes = q1_0_codes, .scale = leading_scale},
};
static const strip_format q2_0 = {
    .type = TENON_TYPE_Q2_0,
    .lead_bytes = 2,
    .offset = 1,
    .shape = &scaled_32,
    .read = {.codes = q2_0_codes, .scale = leading_scale},
};
static const strip_format q4_0 = {
    .type = TENON_TYPE_Q4_0,
    .lead_bytes = 2,
    .offset = 8,
    .shape = &scaled_32,
    .read = {.codes = q4_0_codes, .scale = leading_scale},
};
static const strip_format q4_1 = {
    .type = TENON_TYPE_Q4_1,
    .shape = &scaled_mins,
    .read = {.codes = q4_1_codes, .scale = first_scale, .min_scale = second_scale},
};
static const strip_format q5_0 = {
    .type = TENON_TYPE_Q5_0,
    .lead_bytes = 2,
    .offset = 16,
    .shape = &scaled_32,
    .read = {.codes = q5_0_codes, .scale = leading_scale},
};
static const strip_format q5_1 = {
    .type = TENON_TYPE_Q5_1,
    .offset = 16,
    .shape = &scaled_mins,
    .read = {.codes = q5_1_codes, .scale = first_scale, .min_scale = q5_1_min},
};
static const strip_format q8_0 = {
    .type = TENON_TYPE_Q8_0,
    .lead_bytes = 2,
    .offset = WIDE_OFFSET,
    .shape = &scaled_wide,
    .read = {.codes = q8_0_codes, .scale = leading_scale},
};
static const strip_format q8_1 = {
    .type = TENON_TYPE_Q8_1,
    .offset = WIDE_OFFSET,
    .shape = &scaled_wide,
    .read = {.codes = bytes_after_a_word, .scale = first_scale},
};
static const strip_format q8_K = {
    .type = TENON_TYPE_Q8_K,
    .offset = WIDE_OFFSET,
    .shape = &scaled_wide,
    .read = {.codes = bytes_after_a_word, .scale = q8_K_scale},
};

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
    INSTALL_FORMAT(kernels, q1_0, &q1_0);
    INSTALL_FORMAT(kernels, q2_0, &q2_0);
    INSTALL_FORMAT(kernels, q4_0, &q4_0);
    INSTALL_FORMAT(kernels, q4_1, &q4_1);
    INSTALL_FORMAT(kernels, q5_0, &q5_0);
    INSTALL_FORMAT(kernels, q5_1, &q5_1);
    INSTALL_FORMAT(kernels, q8_0, &q8_0);
    INSTALL_FORMAT(kernels, q8_1, &q8_1);
    INSTALL_FORMAT(kernels, q8_K, &q8_K);
}

#endif
