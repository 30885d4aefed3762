/* The 1 to 3-bit IQ formats, whose codes pick runs of values from a codebook. */
#ifndef CPU_VECTOR_CODEBOOK_BLOCKS_H
#define CPU_VECTOR_CODEBOOK_BLOCKS_H

#include "codebook_scales.h"
#include "cpu/levels.h"
#include "formats/codebooks.h"
#include "gathered_strips.h"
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

/* Indices `number` and `number + 2` of four, which are the bytes of a word. */
INLINE vint low_indices(const char *block, int offset, int number) {
    return shift_right(word_at(block, offset), 8 * number) & 0x00ff00ff;
}

/* Their further bits: fields of `width` bits, which lie `step` apart from bit `first` of a word. */
INLINE vint high_indices(vint word, int first, int step, int width, int number) {
    vint indices = splat_int(0);
    UNROLLED for (int i = 0; i < 2; i++) {
        const int from = first + (number + 2 * i) * step, to = 8 + 16 * i;
        vint moved = from > to ? shift_right(word, from - to) : shift_left(word, to - from);
        indices |= moved & ((1 << width) - 1) << to;
    }
    return indices;
}

INLINE vint iq2_xxs_indices(const char *block, int four, int number) {
    return low_indices(block, AT(iq2_xxs, groups) + 8 * four, number);
}

INLINE vint iq2_xxs_signs(const char *block, int part, int run) {
    return spread_byte(spread_signs(word_at(block, AT(iq2_xxs, groups[0].word) + 8 * part)), run);
}

INLINE vint iq2_xs_indices(const char *block, int four, int number) {
    const int offset = AT(iq2_xs, entries) + 8 * four;
    return bits_at(block, offset, 16 * number, 9) |
           (shift_left(word_at(block, offset + 4), 16 - 16 * number) & 0x01ff0000);
}

INLINE vint iq2_xs_signs(const char *block, int part, int run) {
    const int offset = AT(iq2_xs, entries) + 8 * part;
    vint signs = (shift_right(word_at(block, offset), 9) & 0x007f007f) |
                 (shift_right(word_at(block, offset + 4), 1) & 0x7f007f00);
    return spread_byte(with_parity(signs), run % 2 * 2 + run / 2);
}

INLINE vint iq2_s_indices(const char *block, int four, int number) {
    return low_indices(block, AT(iq2_s, low) + 4 * four, number) |
           high_indices(word_at(block, AT(iq2_s, high) + four / 4 * 4), four % 4 * 8, 2, 2, number);
}

INLINE vint iq2_s_signs(const char *block, int part, int run) {
    return spread_byte(word_at(block, AT(iq2_s, signs) + 4 * part), run);
}

INLINE vint iq3_xxs_indices(const char *block, int four, int number) {
    return low_indices(block, AT(iq3_xxs, indices) + 4 * four, number);
}

INLINE vint iq3_xxs_signs(const char *block, int part, int run) {
    return spread_byte(spread_signs(word_at(block, AT(iq3_xxs, words) + 4 * part)), run);
}

INLINE vint iq3_s_indices(const char *block, int four, int number) {
    return low_indices(block, AT(iq3_s, low) + 4 * four, number) |
           high_indices(word_at(block, AT(iq3_s, high) + four / 8 * 4), four % 8 * 4, 1, 1, number);
}

INLINE vint iq3_s_signs(const char *block, int part, int run) {
    return spread_byte(word_at(block, AT(iq3_s, signs) + 4 * part), run);
}

/* In eighths, a value is -8, 0 or 8, plus 1, or less 1 if a bit of its part's u16 is set. */
INLINE vint iq1_shift(const char *block, int offset, int part, int bit) {
    vint half = shift_right(word_at(block, offset + part / 2 * 4), part % 2 * 16);
    return spread_byte(~shift_right(half, bit % 8 - 1) & 0x0202, bit / 8);
}

INLINE vint iq1_s_indices(const char *block, int four, int number) {
    return low_indices(block, AT(iq1_s, low) + 4 * four, number) |
           high_indices(word_at(block, AT(iq1_s, groups) + four / 2 * 4), four % 2 * 16, 3, 3,
                        number);
}

INLINE vint iq1_s_shift(const char *block, int part, UNUSED int run) {
    return iq1_shift(block, AT(iq1_s, groups), part, 15);
}

INLINE vint iq1_m_indices(const char *block, int four, int number) {
    return low_indices(block, 4 * four, number) |
           high_indices(word_at(block, AT(iq1_m, nibbles) + four / 2 * 4), four % 2 * 16, 4, 3,
                        number);
}

INLINE vint iq1_m_shift(const char *block, int part, int run) {
    return iq1_shift(block, AT(iq1_m, nibbles), part, 4 * run + 3);
}

/* The offset and the layout of magnitudes below 64, whose factors are for `group` values each. */
#ifdef HAS_SIGNS_APART
#define BELOW_64(group) .offset = 64, .shape = &by_8
#define FACTORS_BY_GROUP(name, group)                                                              \
    INLINE vint name##_factor_by_group(const char *block, int g) {                                 \
        return dot_factor(name##_factor(block, (int)((unsigned)g / ((group) / 8))), 0);            \
    }
#else
#define BELOW_64(group) .offset = WIDE_OFFSET, .shape = &by_##group##_wide
#define FACTORS_BY_GROUP(name, group)                                                              \
    INLINE vint name##_factor_by_group(const char *block, int g) {                                 \
        return name##_factor(block, g);                                                            \
    }
#endif

FACTORS_BY_GROUP(iq2_xxs, 32)
FACTORS_BY_GROUP(iq2_xs, 16)
FACTORS_BY_GROUP(iq2_s, 16)
FACTORS_BY_GROUP(iq3_xxs, 32)

static const gathered_format iq1_s = {
    .strips = {.type = TENON_TYPE_IQ1_S,
               .lead_bytes = 2,
               .offset = IQ1_OFFSET,
               .shape = &by_32,
               .read = {.scale = eighth_of_leading_scale, .factor = iq1_s_factor}},
    .indices = iq1_s_indices,
    .eights = cpu_iq1_codes,
    .shift = iq1_s_shift,
};
static const gathered_format iq1_m = {
    .strips = {.type = TENON_TYPE_IQ1_M,
               .offset = IQ1_OFFSET,
               .shape = &by_16,
               .read = {.scale = iq1_m_scale, .factor = iq1_m_factor}},
    .indices = iq1_m_indices,
    .eights = cpu_iq1_codes,
    .shift = iq1_m_shift,
};
static const gathered_format iq2_xxs = {
    .strips = {.type = TENON_TYPE_IQ2_XXS,
               .lead_bytes = 2,
               BELOW_64(32),
               .read = {.scale = eighth_of_leading_scale, .factor = iq2_xxs_factor_by_group}},
    .indices = iq2_xxs_indices,
    .eights = iq2_xxs_codebook,
    .signs = iq2_xxs_signs,
};
static const gathered_format iq2_xs = {
    .strips = {.type = TENON_TYPE_IQ2_XS,
               .lead_bytes = 2,
               BELOW_64(16),
               .read = {.scale = eighth_of_leading_scale, .factor = iq2_xs_factor_by_group}},
    .indices = iq2_xs_indices,
    .eights = iq2_xs_codebook,
    .signs = iq2_xs_signs,
};
static const gathered_format iq2_s = {
    .strips = {.type = TENON_TYPE_IQ2_S,
               .lead_bytes = 2,
               BELOW_64(16),
               .read = {.scale = eighth_of_leading_scale, .factor = iq2_s_factor_by_group}},
    .indices = iq2_s_indices,
    .eights = iq2_s_codebook,
    .signs = iq2_s_signs,
};
static const gathered_format iq3_xxs = {
    .strips = {.type = TENON_TYPE_IQ3_XXS,
               .lead_bytes = 2,
               BELOW_64(32),
               .read = {.scale = iq3_xxs_scale, .factor = iq3_xxs_factor_by_group}},
    .indices = iq3_xxs_indices,
    .fours = iq3_xxs_codebook,
    .signs = iq3_xxs_signs,
};
static const gathered_format iq3_s = {
    .strips = {.type = TENON_TYPE_IQ3_S,
               .lead_bytes = 2,
               .offset = IQ3_S_OFFSET,
               .shape = &by_32,
               .read = {.scale = leading_scale, .factor = iq3_s_factor}},
    .indices = iq3_s_indices,
    .fours = iq3_s_codebook,
    .signs = iq3_s_signs,
};

GATHERED_KERNELS(iq1_s)
GATHERED_KERNELS(iq1_m)
GATHERED_KERNELS(iq2_xxs)
GATHERED_KERNELS(iq2_xs)
GATHERED_KERNELS(iq2_s)
GATHERED_KERNELS(iq3_xxs)
GATHERED_KERNELS(iq3_s)

static void install_codebook_blocks(cpu_kernels *kernels) {
    INSTALL_FORMAT(kernels, iq1_s, &iq1_s.strips);
    INSTALL_FORMAT(kernels, iq1_m, &iq1_m.strips);
    INSTALL_FORMAT(kernels, iq2_xxs, &iq2_xxs.strips);
    INSTALL_FORMAT(kernels, iq2_xs, &iq2_xs.strips);
    INSTALL_FORMAT(kernels, iq2_s, &iq2_s.strips);
    INSTALL_FORMAT(kernels, iq3_xxs, &iq3_xxs.strips);
    INSTALL_FORMAT(kernels, iq3_s, &iq3_s.strips);
}

#endif
