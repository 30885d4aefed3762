/* The 1 to 3-bit IQ formats, whose codes pick runs of values from a codebook. */
#ifndef CPU_VECTOR_CODEBOOK_BLOCKS_H
#define CPU_VECTOR_CODEBOOK_BLOCKS_H

#include "codebook_scales.h"
#include "cpu/levels.h"
#include "formats/codebooks.h"
#include "layouts.h"

/* Gives bytes of seven signs the eighth, which makes their number even. */
INLINE vint with_parity(vint signs) {
    static const int8_t odd[16] = {0,    -128, -128, 0,    -128, 0,    0,    -128,
                                   -128, 0,    0,    -128, 0,    -128, -128, 0};
    return signs | look_up(odd, byte_bits(signs ^ shift_right(signs, 4), 0, 4, 0));
}

/* Four times seven signs, a byte each. */
INLINE vint spread_signs(vint word) {
    vint pairs = (word & 0x3fff) | (shift_left(word, 2) & 0x3fff0000);
    return with_parity((pairs & 0x007f007f) | (shift_left(pairs, 1) & 0x7f007f00));
}

/* Bytes that are negative where a bit is set and positive elsewhere: for the four values from bit
 * 4 * `half` of each lane's byte `index`. */
INLINE vint signs_in(vint bytes, int index, int half) {
    return plus_bytes(spread_byte(bytes, index) & (int32_t)(0x08040201u << 4 * half), 127);
}

/* For an index that is byte `number` of the words at `offset`. */
INLINE vint entries_by_byte(const uint32_t *table, const char *block, int offset, int number) {
    return gather_by_byte(table, block + (ptrdiff_t)(offset + number / 4 * 4) * LANES, number % 4);
}

INLINE void iq2_magnitudes(vint quads[2], vint levels) {
    static const int8_t magnitudes[16] = {8, 25, 43};
    quads[0] = look_up(magnitudes, byte_bits(levels, 0, 2, 0));
    quads[1] = look_up(magnitudes, byte_bits(levels, 4, 2, 0));
}

INLINE void iq2_xxs_run(vint quads[2], const char *block, int run) {
    iq2_magnitudes(quads, entries_by_byte(cpu_levels.iq2_xxs, block,
                                          AT(iq2_xxs, groups) + run / 4 * 8, run % 4));
}

INLINE vint iq2_xxs_signs(const char *block, int quad) {
    return signs_in(spread_signs(word_at(block, AT(iq2_xxs, groups[0].word) + quad / 8 * 8)),
                    quad / 2 % 4, quad % 2);
}

INLINE void iq2_xs_run(vint quads[2], const char *block, int run) {
    iq2_magnitudes(quads,
                   gather(cpu_levels.iq2_xs, bits_at(block, AT(iq2_xs, entries), 16 * run, 9)));
}

INLINE vint iq2_xs_signs(const char *block, int quad) {
    vint signs =
        with_parity(byte_bits(word_at(block, AT(iq2_xs, entries) + quad / 4 * 4), 1, 7, 0));
    return signs_in(signs, quad / 2 % 2 * 2 + 1, quad % 2);
}

INLINE void iq2_s_run(vint quads[2], const char *block, int run) {
    vint index = bits_at(block, AT(iq2_s, low), 8 * run, 8) |
                 bits_at(block, AT(iq2_s, high), 2 * run, 2) << 8;
    iq2_magnitudes(quads, gather(cpu_levels.iq2_s, index));
}

INLINE vint iq2_s_signs(const char *block, int quad) {
    return signs_in(word_at(block, AT(iq2_s, signs) + quad / 8 * 4), quad / 2 % 4, quad % 2);
}

INLINE void iq3_xxs_run(vint quads[2], const char *block, int run) {
    UNROLLED for (int i = 0; i < 2; i++) {
        quads[i] = entries_by_byte(iq3_xxs_codebook, block, AT(iq3_xxs, indices), 2 * run + i);
    }
}

INLINE vint iq3_xxs_signs(const char *block, int quad) {
    return signs_in(spread_signs(word_at(block, AT(iq3_xxs, words) + quad / 8 * 4)), quad / 2 % 4,
                    quad % 2);
}

INLINE void iq3_s_run(vint quads[2], const char *block, int run) {
    UNROLLED for (int i = 0; i < 2; i++) {
        int quad = 2 * run + i;
        vint index = bits_at(block, AT(iq3_s, low), 8 * quad, 8) |
                     bits_at(block, AT(iq3_s, high), quad, 1) << 8;
        quads[i] = gather(iq3_s_codebook, index);
    }
}

INLINE vint iq3_s_signs(const char *block, int quad) {
    return signs_in(word_at(block, AT(iq3_s, signs) + quad / 8 * 4), quad / 2 % 4, quad % 2);
}

/* In eighths, a value is -8, 0 or 8, plus 1, or less 1 if bit `shift_bit` of `word` is set. */
INLINE void iq1_codes(vint quads[2], vint index, vint word, int shift_bit) {
    vint shift = byte_bits(spread_byte(~word, shift_bit / 8), shift_bit % 8, 1, 1);
    vint levels = gather(cpu_levels.iq1, index);
    quads[0] = byte_bits(levels, 0, 2, 3) | shift;
    quads[1] = byte_bits(levels, 4, 2, 3) | shift;
}

INLINE void iq1_s_run(vint quads[2], const char *block, int run) {
    int first = run / 4 % 2 * 16;
    vint word = word_at(block, AT(iq1_s, groups) + run / 8 * 4);
    vint index = bits_at(block, AT(iq1_s, low), 8 * run, 8) | bits_of(word, first + run % 4 * 3, 3)
                                                                  << 8;
    iq1_codes(quads, index, word, first + 15);
}

INLINE void iq1_m_run(vint quads[2], const char *block, int run) {
    int first = run % 8 * 4;
    vint word = word_at(block, AT(iq1_m, nibbles) + run / 8 * 4);
    iq1_codes(quads, bits_at(block, 0, 8 * run, 8) | bits_of(word, first, 3) << 8, word, first + 3);
}

static const strip_format iq1_s = {
    TENON_TYPE_IQ1_S,
    2,
    IQ1_OFFSET,
    &by_32,
    {.scale = eighth_of_leading_scale, iq1_s_factor, .run = iq1_s_run}};
static const strip_format iq1_m = {TENON_TYPE_IQ1_M,
                                   0,
                                   IQ1_OFFSET,
                                   &by_16,
                                   {.scale = iq1_m_scale, iq1_m_factor, .run = iq1_m_run}};
static const strip_format iq2_xxs = {
    TENON_TYPE_IQ2_XXS,
    2,
    WIDE_OFFSET,
    &by_32_wide,
    {.scale = eighth_of_leading_scale, iq2_xxs_factor, .run = iq2_xxs_run, iq2_xxs_signs}};
static const strip_format iq2_xs = {
    TENON_TYPE_IQ2_XS,
    2,
    WIDE_OFFSET,
    &by_16_wide,
    {.scale = eighth_of_leading_scale, iq2_xs_factor, .run = iq2_xs_run, iq2_xs_signs}};
static const strip_format iq2_s = {
    TENON_TYPE_IQ2_S,
    2,
    WIDE_OFFSET,
    &by_16_wide,
    {.scale = eighth_of_leading_scale, iq2_s_factor, .run = iq2_s_run, iq2_s_signs}};
static const strip_format iq3_xxs = {
    TENON_TYPE_IQ3_XXS,
    2,
    WIDE_OFFSET,
    &by_32_wide,
    {.scale = iq3_xxs_scale, iq3_xxs_factor, .run = iq3_xxs_run, iq3_xxs_signs}};
static const strip_format iq3_s = {
    TENON_TYPE_IQ3_S,
    2,
    IQ3_S_OFFSET,
    &by_32,
    {.scale = leading_scale, iq3_s_factor, .run = iq3_s_run, iq3_s_signs}};

STRIP_KERNELS(iq1_s)
STRIP_KERNELS(iq1_m)
STRIP_KERNELS(iq2_xxs)
STRIP_KERNELS(iq2_xs)
STRIP_KERNELS(iq2_s)
STRIP_KERNELS(iq3_xxs)
STRIP_KERNELS(iq3_s)

static void install_codebook_blocks(cpu_kernels *kernels) {
    install_format(kernels, &iq1_s, gemv_iq1_s, unpack_iq1_s);
    install_format(kernels, &iq1_m, gemv_iq1_m, unpack_iq1_m);
    install_format(kernels, &iq2_xxs, gemv_iq2_xxs, unpack_iq2_xxs);
    install_format(kernels, &iq2_xs, gemv_iq2_xs, unpack_iq2_xs);
    install_format(kernels, &iq2_s, gemv_iq2_s, unpack_iq2_s);
    install_format(kernels, &iq3_xxs, gemv_iq3_xxs, unpack_iq3_xxs);
    install_format(kernels, &iq3_s, gemv_iq3_s, unpack_iq3_s);
}

#endif
