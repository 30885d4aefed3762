/* The K formats: 256 values, with a small factor for each group. */
#ifndef CPU_VECTOR_K_BLOCKS_H
#define CPU_VECTOR_K_BLOCKS_H

#include "fields.h"
#include "layouts.h"

INLINE vint q2_K_codes(const char *block, int quad) {
    return crumbs_at(block, AT(q2_K, codes), quad);
}

INLINE vint q2_K_factor(const char *block, int group) {
    return dot_factor(byte_bits(word_at(block, group / 4 * 4), 0, 4, 0), group % 4);
}

INLINE vint q2_K_mins(const char *block, int pair) {
    return byte_pair(byte_bits(word_at(block, pair / 2 * 4), 4, 4, 0), pair % 2);
}

INLINE vfloat q2_K_scale(const char *block, UNUSED int group) {
    return from_f16_bits(bits_at(block, AT(q2_K, scale), 0, 16));
}

INLINE vfloat q2_K_min_scale(const char *block, UNUSED int group) {
    return -from_f16_bits(bits_at(block, AT(q2_K, scale), 16, 16));
}

INLINE vint q3_K_codes(const char *block, int quad) {
    return crumbs_at(block, AT(q3_K, low), quad) |
           byte_bits(word_at(block, quad % 8 * 4), quad / 8, 1, 2);
}

INLINE vint q3_K_factor(const char *block, int group) {
    vint low =
        byte_bits(word_at(block, AT(q3_K, groups_low) + group / 4 % 2 * 4), group / 8 * 4, 4, 0);
    vint high = byte_bits(word_at(block, AT(q3_K, groups_high)), group / 4 * 2, 2, 4);
    return dot_factor(plus_bytes(low | high, -32), group % 4);
}

INLINE vfloat q3_K_scale(const char *block, UNUSED int group) {
    return half_at(block, AT(q3_K, scale));
}

/* Each 32 bytes hold two runs of 32 values. */
INLINE vint k_nibbles_at(const char *block, int offset, int quad) {
    return byte_bits(word_at(block, offset + quad / 16 * 32 + quad % 8 * 4), quad / 8 % 2 * 4, 4,
                     0);
}

INLINE vint q4_K_codes(const char *block, int quad) {
    return k_nibbles_at(block, AT(q4_K, codes), quad);
}

/* Four of the 6-bit factors (field 0) or mins (field 1), a byte each. */
INLINE vint six_bit_bytes(const char *block, int field, int half) {
    vint early = word_at(block, AT(q4_K, header.groups) + 4 * field);
    return half == 0 ? byte_bits(early, 0, 6, 0)
                     : byte_bits(word_at(block, AT(q4_K, header.groups[8])), 4 * field, 4, 0) |
                           byte_bits(early, 6, 2, 4);
}

INLINE vint q4_K_factor(const char *block, int group) {
    return dot_factor(six_bit_bytes(block, 0, group / 4), group % 4);
}

INLINE vfloat q4_K_min_scale(const char *block, int group) {
    return -second_scale(block, group);
}

INLINE vint q4_K_mins(const char *block, int pair) {
    return byte_pair(six_bit_bytes(block, 1, pair / 2), pair % 2);
}

/* Codes of five bits overflow a half over 32 values, so each group counts as two of 16. */
INLINE vint q5_K_codes(const char *block, int quad) {
    return k_nibbles_at(block, AT(q5_K, low), quad) |
           byte_bits(word_at(block, AT(q5_K, high) + quad % 8 * 4), quad / 8, 1, 4);
}

INLINE vint q5_K_factor(const char *block, int group) {
    return q4_K_factor(block, group / 2);
}

INLINE vint q5_K_mins(const char *block, int pair) {
    return spread_byte(six_bit_bytes(block, 1, pair / 4), pair % 4) & 0x00ff00ff;
}

INLINE vint q6_K_codes(const char *block, int quad) {
    int half = quad / 32, quarter = quad / 8 % 4, at = quad % 8 * 4;
    return byte_bits(word_at(block, 64 * half + quarter % 2 * 32 + at), quarter / 2 * 4, 4, 0) |
           byte_bits(word_at(block, AT(q6_K, high) + 32 * half + at), 2 * quarter, 2, 4);
}

INLINE vint q6_K_factor(const char *block, int group) {
    return dot_factor(word_at(block, AT(q6_K, groups) + group / 4 * 4), group % 4);
}

INLINE vfloat q6_K_scale(const char *block, UNUSED int group) {
    return half_at(block, AT(q6_K, scale));
}

static const strip_format q2_K = {
    .type = TENON_TYPE_Q2_K,
    .shape = &by_16_mins,
    .read = {.codes = q2_K_codes,
             .scale = q2_K_scale,
             .factor = q2_K_factor,
             .min_scale = q2_K_min_scale,
             .mins = q2_K_mins},
};
static const strip_format q3_K = {
    .type = TENON_TYPE_Q3_K,
    .offset = 4,
    .shape = &by_16,
    .read = {.codes = q3_K_codes, .scale = q3_K_scale, .factor = q3_K_factor},
};
static const strip_format q4_K = {
    .type = TENON_TYPE_Q4_K,
    .shape = &by_32_mins,
    .read = {.codes = q4_K_codes,
             .scale = first_scale,
             .factor = q4_K_factor,
             .min_scale = q4_K_min_scale,
             .mins = q4_K_mins},
};
static const strip_format q5_K = {
    .type = TENON_TYPE_Q5_K,
    .shape = &by_16_mins,
    .read = {.codes = q5_K_codes,
             .scale = first_scale,
             .factor = q5_K_factor,
             .min_scale = q4_K_min_scale,
             .mins = q5_K_mins},
};
static const strip_format q6_K = {
    .type = TENON_TYPE_Q6_K,
    .offset = 32,
    .shape = &by_16,
    .read = {.codes = q6_K_codes, .scale = q6_K_scale, .factor = q6_K_factor},
};

STRIP_KERNELS(q2_K)
STRIP_KERNELS(q3_K)
STRIP_KERNELS(q4_K)
STRIP_KERNELS(q5_K)
STRIP_KERNELS(q6_K)

static void install_k_blocks(cpu_kernels *kernels) {
    INSTALL_FORMAT(kernels, q2_K, &q2_K);
    INSTALL_FORMAT(kernels, q3_K, &q3_K);
    INSTALL_FORMAT(kernels, q4_K, &q4_K);
    INSTALL_FORMAT(kernels, q5_K, &q5_K);
    INSTALL_FORMAT(kernels, q6_K, &q6_K);
}

#endif
