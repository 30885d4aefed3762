/* The K formats, of 256 values a block. plugins/formats/ draws their bits. */
#ifndef CPU_VECTOR_K_BLOCKS_H
#define CPU_VECTOR_K_BLOCKS_H

#include "layouts.h"

INLINE vint q4_K_codes(const char *block, int quad) {
    return byte_bits(word_at(block, 16 + quad / 16 * 32 + quad % 8 * 4), quad / 8 % 2 * 4, 4, 0);
}

/* Four of the 6-bit factors (kind 0) or mins (kind 1), a byte each. */
INLINE vint six_bit_bytes(const char *block, int kind, int half) {
    vint early = word_at(block, 4 + 4 * kind);
    return half == 0 ? byte_bits(early, 0, 6, 0)
                     : byte_bits(word_at(block, 12), 4 * kind, 4, 0) | byte_bits(early, 6, 2, 4);
}

INLINE vint q4_K_factor(const char *block, int group) {
    return dot_factor(six_bit_bytes(block, 0, group / 4), group % 4);
}

INLINE vfloat q4_K_scale(const char *block, int group) {
    (void)group;
    return half_in_word(word_at(block, 0), 0);
}

INLINE vfloat q4_K_min_scale(const char *block, int group) {
    (void)group;
    return -half_in_word(word_at(block, 0), 1);
}

INLINE vint q4_K_mins(const char *block, int pair) {
    return byte_pair(six_bit_bytes(block, 1, pair / 2), pair % 2);
}

INLINE vint q6_K_codes(const char *block, int quad) {
    int half = quad / 32, quarter = quad / 8 % 4, at = quad % 8 * 4;
    return byte_bits(word_at(block, 64 * half + quarter % 2 * 32 + at), quarter / 2 * 4, 4, 0) |
           byte_bits(word_at(block, 128 + 32 * half + at), 2 * quarter, 2, 4);
}

INLINE vint q6_K_factor(const char *block, int group) {
    return dot_factor(word_at(block, 192 + group / 4 * 4), group % 4);
}

INLINE vfloat q6_K_scale(const char *block, int group) {
    (void)group;
    return half_at(block, 208);
}

static const strip_format q4_K = {TENON_TYPE_Q4_K,
                                  0,
                                  0,
                                  &by_32_mins,
                                  {q4_K_codes, q4_K_scale, q4_K_factor, q4_K_min_scale, q4_K_mins}};
static const strip_format q6_K = {
    TENON_TYPE_Q6_K, 0, 32, &by_16, {.codes = q6_K_codes, q6_K_scale, q6_K_factor}};

static void gemv_q4_K(float *sums, const void *strips, int64_t count, int64_t depth,
                      const void *x) {
    gemv_strips(sums, strips, count, depth, x, &q4_K);
}

static void unpack_q4_K(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_strips(panel, strips, stride, depth, &q4_K);
}

static void gemv_q6_K(float *sums, const void *strips, int64_t count, int64_t depth,
                      const void *x) {
    gemv_strips(sums, strips, count, depth, x, &q6_K);
}

static void unpack_q6_K(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_strips(panel, strips, stride, depth, &q6_K);
}

static void install_k_blocks(cpu_kernels *kernels) {
    install_format(kernels, &q4_K, gemv_q4_K, unpack_q4_K);
    install_format(kernels, &q6_K, gemv_q6_K, unpack_q6_K);
}

#endif
