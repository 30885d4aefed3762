/* The 1 to 3-bit IQ formats, whose codes pick runs of values from a codebook. */
#ifndef CPU_VECTOR_CODEBOOK_BLOCKS_H
#define CPU_VECTOR_CODEBOOK_BLOCKS_H

#include "cpu/levels.h"
#include "fields.h"
#include "formats/codebooks.h"
#include "layouts.h"

enum { IQ1_OFFSET = 9, IQ3_S_OFFSET = 16 };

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

/* The magnitudes, negative where `masks` is set, plus an offset. */
INLINE vint with_signs(vint magnitudes, vbyte masks, int offset) {
    return plus_bytes((vint)(((vbyte)magnitudes ^ masks) - masks), offset);
}

INLINE vint odd_number(vint half) {
    return half + half + 1;
}

INLINE vfloat eighth_of_leading_scale(const char *block, int group) {
    return leading_scale(block, group) * 0.125f;
}

/* `signs` has the byte of this run of eight at `sign_byte`. */
INLINE vint iq2_codes(const uint32_t *levels, vint index, vint signs, int sign_byte, int quad) {
    static const int8_t values[16] = {-WIDE_OFFSET + 8, -WIDE_OFFSET + 25, -WIDE_OFFSET + 43, 0,
                                      WIDE_OFFSET - 8,  WIDE_OFFSET - 25,  WIDE_OFFSET - 43};
    vint sign = (vint)(bit_masks(signs, sign_byte, quad % 2) & 4);
    return look_up(values, byte_bits(gather(levels, index), quad % 2 * 4, 2, 0) | sign);
}

INLINE vint iq2_xxs_codes(const char *block, int quad) {
    int at = 2 + quad / 8 * 8, run = quad / 2 % 4;
    return iq2_codes(cpu_levels.iq2_xxs, bits_at(block, at, 8 * run, 8),
                     spread_signs(word_at(block, at + 4)), run, quad);
}

INLINE vint iq2_xxs_factor(const char *block, int group) {
    return odd_number(bits_at(block, 6 + 8 * group, 28, 4));
}

INLINE vint iq2_xs_codes(const char *block, int quad) {
    vint word = word_at(block, 2 + quad / 4 * 4);
    int run = quad / 2 % 2;
    return iq2_codes(cpu_levels.iq2_xs, bits_of(word, 16 * run, 9),
                     with_parity(byte_bits(word, 1, 7, 0)), 2 * run + 1, quad);
}

INLINE vint iq2_xs_factor(const char *block, int group) {
    return odd_number(bits_at(block, 66, 4 * group, 4));
}

INLINE vint iq2_s_codes(const char *block, int quad) {
    int run = quad / 2;
    vint index = bits_at(block, 2, 8 * run, 8) | bits_at(block, 66, 2 * run, 2) << 8;
    return iq2_codes(cpu_levels.iq2_s, index, word_at(block, 34 + run / 4 * 4), run % 4, quad);
}

INLINE vint iq2_s_factor(const char *block, int group) {
    return odd_number(bits_at(block, 74, 4 * group, 4));
}

INLINE vint iq3_xxs_codes(const char *block, int quad) {
    vint signs = spread_signs(word_at(block, 66 + quad / 8 * 4));
    return with_signs(gather(iq3_xxs_codebook, bits_at(block, 2, 8 * quad, 8)),
                      bit_masks(signs, quad / 2 % 4, quad % 2), WIDE_OFFSET);
}

INLINE vint iq3_xxs_factor(const char *block, int group) {
    return odd_number(bits_at(block, 66 + 4 * group, 28, 4));
}

INLINE vfloat iq3_xxs_scale(const char *block, int group) {
    return leading_scale(block, group) * 0.25f;
}

INLINE vint iq3_s_codes(const char *block, int quad) {
    vint index = bits_at(block, 2, 8 * quad, 8) | bits_at(block, 66, quad, 1) << 8;
    vint signs = word_at(block, 74 + quad / 8 * 4);
    return with_signs(gather(iq3_s_codebook, index), bit_masks(signs, quad / 2 % 4, quad % 2),
                      IQ3_S_OFFSET);
}

INLINE vint iq3_s_factor(const char *block, int group) {
    return dot_factor(odd_number(bits_at(block, 106, 4 * group, 4)), 0);
}

/* In eighths, a value is -8, 0 or 8, plus 1, or less 1 if bit `shift_bit` of `word` is set. */
INLINE vint iq1_codes(vint index, vint word, int shift_bit, int quad) {
    vint shift = byte_bits(spread_byte(~word, shift_bit / 8), shift_bit % 8, 1, 1);
    return byte_bits(gather(cpu_levels.iq1, index), quad % 2 * 4, 2, 3) | shift;
}

INLINE vint iq1_s_codes(const char *block, int quad) {
    int run = quad / 2, first = quad / 8 % 2 * 16;
    vint word = word_at(block, 34 + quad / 16 * 4);
    vint index = bits_at(block, 2, 8 * run, 8) | bits_of(word, first + run % 4 * 3, 3) << 8;
    return iq1_codes(index, word, first + 15, quad);
}

INLINE vint iq1_s_factor(const char *block, int group) {
    return dot_factor(odd_number(bits_at(block, 34, 16 * group + 12, 3)), 0);
}

INLINE vint iq1_m_codes(const char *block, int quad) {
    int run = quad / 2, first = run % 8 * 4;
    vint word = word_at(block, 32 + run / 8 * 4);
    return iq1_codes(bits_at(block, 0, 8 * run, 8) | bits_of(word, first, 3) << 8, word, first + 3,
                     quad);
}

INLINE vint iq1_m_factor(const char *block, int group) {
    return dot_factor(odd_number(bits_at(block, 48, group / 4 * 16 + group % 4 * 3, 3)), 0);
}

INLINE vfloat iq1_m_scale(const char *block, UNUSED int group) {
    vint bits = splat_int(0);
    UNROLLED for (int i = 0; i < 4; i++) {
        bits |= shift_left(bits_at(block, 48, 16 * i + 12, 4), 4 * i);
    }
    return from_f16_bits(bits) * 0.125f;
}

static const strip_format iq1_s = {TENON_TYPE_IQ1_S,
                                   2,
                                   IQ1_OFFSET,
                                   &by_32,
                                   {.codes = iq1_s_codes, eighth_of_leading_scale, iq1_s_factor}};
static const strip_format iq1_m = {
    TENON_TYPE_IQ1_M, 0, IQ1_OFFSET, &by_16, {.codes = iq1_m_codes, iq1_m_scale, iq1_m_factor}};
static const strip_format iq2_xxs = {
    TENON_TYPE_IQ2_XXS,
    2,
    WIDE_OFFSET,
    &by_32_wide,
    {.codes = iq2_xxs_codes, eighth_of_leading_scale, iq2_xxs_factor}};
static const strip_format iq2_xs = {
    TENON_TYPE_IQ2_XS,
    2,
    WIDE_OFFSET,
    &by_16_wide,
    {.codes = iq2_xs_codes, eighth_of_leading_scale, iq2_xs_factor}};
static const strip_format iq2_s = {TENON_TYPE_IQ2_S,
                                   2,
                                   WIDE_OFFSET,
                                   &by_16_wide,
                                   {.codes = iq2_s_codes, eighth_of_leading_scale, iq2_s_factor}};
static const strip_format iq3_xxs = {TENON_TYPE_IQ3_XXS,
                                     2,
                                     WIDE_OFFSET,
                                     &by_32_wide,
                                     {.codes = iq3_xxs_codes, iq3_xxs_scale, iq3_xxs_factor}};
static const strip_format iq3_s = {
    TENON_TYPE_IQ3_S, 2, IQ3_S_OFFSET, &by_32, {.codes = iq3_s_codes, leading_scale, iq3_s_factor}};

static void unpack_iq1_s(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq1_s);
}

static void unpack_iq1_m(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq1_m);
}

static void unpack_iq2_xxs(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq2_xxs);
}

static void unpack_iq2_xs(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq2_xs);
}

static void unpack_iq2_s(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq2_s);
}

static void unpack_iq3_xxs(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq3_xxs);
}

static void unpack_iq3_s(void *panel, const char *strip, int64_t depth) {
    unpack_strip(panel, strip, depth, &iq3_s);
}

/* Their gathers take so long that a GEMV of their own would gain nothing. */
static void install_codebook_blocks(cpu_kernels *kernels) {
    install_format(kernels, &iq1_s, NULL, unpack_iq1_s);
    install_format(kernels, &iq1_m, NULL, unpack_iq1_m);
    install_format(kernels, &iq2_xxs, NULL, unpack_iq2_xxs);
    install_format(kernels, &iq2_xs, NULL, unpack_iq2_xs);
    install_format(kernels, &iq2_s, NULL, unpack_iq2_s);
    install_format(kernels, &iq3_xxs, NULL, unpack_iq3_xxs);
    install_format(kernels, &iq3_s, NULL, unpack_iq3_s);
}

#endif
