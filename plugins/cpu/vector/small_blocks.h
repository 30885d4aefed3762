/* The formats with a float scale for every 32 values. plugins/formats/ draws their bits. */
#ifndef CPU_VECTOR_SMALL_BLOCKS_H
#define CPU_VECTOR_SMALL_BLOCKS_H

#include "layouts.h"

/* Sixteen bytes at `offset`: the low nibbles come first. */
INLINE vint nibbles_at(const char *block, int offset, int quad) {
    return byte_bits(word_at(block, offset + quad % 4 * 4), quad / 4 * 4, 4, 0);
}

/* Four bits of the word at `offset`, each as bit 4 of a byte. */
INLINE vint fifth_bits_at(const char *block, int offset, int quad) {
    vint bits = shift_right(word_at(block, offset), 4 * quad) & 15;
    return (vint)((vuint)bits * (0x00204081u << 4)) & 0x10101010;
}

INLINE vint q4_0_codes(const char *block, int quad) {
    return nibbles_at(block, 2, quad);
}

INLINE vint q5_0_codes(const char *block, int quad) {
    return nibbles_at(block, 6, quad) | fifth_bits_at(block, 2, quad);
}

INLINE vint q8_0_codes(const char *block, int quad) {
    return (vint)((vbyte)word_at(block, 2 + 4 * quad) ^ WIDE_OFFSET);
}

static const strip_format q4_0 = {
    TENON_TYPE_Q4_0, 2, 8, &scaled, {.codes = q4_0_codes, leading_scale}};
static const strip_format q5_0 = {
    TENON_TYPE_Q5_0, 2, 16, &scaled, {.codes = q5_0_codes, leading_scale}};
static const strip_format q8_0 = {
    TENON_TYPE_Q8_0, 2, WIDE_OFFSET, &scaled_wide, {.codes = q8_0_codes, leading_scale}};

static void gemv_q4_0(float *sums, const void *strips, int64_t count, int64_t depth,
                      const void *x) {
    gemv_strips(sums, strips, count, depth, x, &q4_0);
}

static void unpack_q4_0(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_strips(panel, strips, stride, depth, &q4_0);
}

static void gemv_q5_0(float *sums, const void *strips, int64_t count, int64_t depth,
                      const void *x) {
    gemv_strips(sums, strips, count, depth, x, &q5_0);
}

static void unpack_q5_0(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_strips(panel, strips, stride, depth, &q5_0);
}

static void gemv_q8_0(float *sums, const void *strips, int64_t count, int64_t depth,
                      const void *x) {
    gemv_strips(sums, strips, count, depth, x, &q8_0);
}

static void unpack_q8_0(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_strips(panel, strips, stride, depth, &q8_0);
}

static void install_small_blocks(cpu_kernels *kernels) {
    install_format(kernels, &q4_0, gemv_q4_0, unpack_q4_0);
    install_format(kernels, &q5_0, gemv_q5_0, unpack_q5_0);
    install_format(kernels, &q8_0, gemv_q8_0, unpack_q8_0);
}

#endif
