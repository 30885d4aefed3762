/* AVX-512 VBMI and GFNI. The 1 to 3-bit IQ formats look up 64 codebook entries at once by permutes
 * of bytes, in place of 16 by a gather. */
#define TIER avx512_vbmi
#define LANES 16
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"

#include "cpu/levels.h"
#include "zmm_vnni.h"

#include "cpu/vector/codebook_scales.h"
#include "cpu/vector/layouts.h"

/* Byte i of each lane gets the lane's bits from `first + i * step` up. Those outside the lane, as
 * when `first` is negative, are arbitrary. */
INLINE vint spread_bits(vint words, int first, int step) {
    uint64_t starts = 0;
    UNROLLED for (int i = 0; i < 8; i++) {
        starts |= (uint64_t)((i / 4 * 32 + first + i % 4 * step) & 63) << 8 * i;
    }
    return (vint)_mm512_multishift_epi64_epi8(_mm512_set1_epi64((int64_t)starts), (__m512i)words);
}

/* In each byte, the bits of `a` that `mask` has and the others of `b`. */
INLINE vint merge_bits(vint a, vint b, uint32_t mask) {
    return (vint)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, _mm512_set1_epi32((int)mask),
                                           0xe4);
}

/* Bits `first` to `first + 6` of each byte, and an eighth that makes their number even. */
INLINE vint with_parity(vint bytes, int first) {
    __m512i matrix = _mm512_set1_epi64((int64_t)(0x010204081020407full << first));
    return (vint)_mm512_gf2p8affine_epi64_epi8((__m512i)bytes, matrix, 0);
}

/* The low and the high byte of an entry for each byte of `low`, which has the first eight bits of
 * its index. Any others start the same byte of `high`. */
INLINE void find_entries(vint found[2], const uint8_t *planes, int bits, vint low, vint high) {
    enum { PERMUTED_BITS = 7, MOST_LEVELS = 4 };
    const int levels = bits - PERMUTED_BITS;
    if (levels > 1) { /* or the compiler copies the table to the stack, to keep it for later */
        __asm__ volatile("" : "+r"(planes));
    }
    __mmask64 upper[MOST_LEVELS] = {_mm512_movepi8_mask((__m512i)low)};
    UNROLLED for (int level = 1; level < levels; level++) {
        upper[level] =
            _mm512_test_epi8_mask((__m512i)high, _mm512_set1_epi8((char)(1 << (level - 1))));
    }
    UNROLLED for (int plane = 0; plane < 2; plane++) {
        __m512i waiting[MOST_LEVELS + 1];
        UNROLLED for (int part = 0; part < 1 << levels; part++) {
            const uint8_t *table = planes + (plane << bits) + (part << PERMUTED_BITS);
            __m512i bytes = _mm512_permutex2var_epi8(_mm512_load_si512(table), (__m512i)low,
                                                     _mm512_load_si512(table + VECTOR_BYTES));
            const int joined = __builtin_ctz(~(unsigned)part);
            UNROLLED for (int level = 0; level < joined; level++) {
                bytes = _mm512_mask_blend_epi8(upper[level], waiting[level], bytes);
            }
            waiting[joined] = bytes;
        }
        found[plane] = (vint)waiting[levels];
    }
}

/* codes[level + 8 * sign] for four levels of `width` bits, `step` apart, and four signs. */
INLINE vint signed_codes(const uint8_t codes[16], vint levels, int first, int step, vint signs,
                         int first_sign) {
    vint places = merge_bits(spread_bits(levels, first, step),
                             spread_bits(signs, first_sign - 3, 1), 0x07070707);
    return (vint)_mm512_permutexvar_epi8(
        (__m512i)places, _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)codes)));
}

#define PLUS_AND_MINUS(offset, a, b, c, d, e, f, g, h)                                             \
    {                                                                                              \
        (offset) + (a), (offset) + (b), (offset) + (c), (offset) + (d), (offset) + (e),            \
            (offset) + (f), (offset) + (g), (offset) + (h), (offset) - (a), (offset) - (b),        \
            (offset) - (c), (offset) - (d), (offset) - (e), (offset) - (f), (offset) - (g),        \
            (offset) - (h)                                                                         \
    }

/* Each run of eight has a byte of `found` and of `signs`: the middle two swapped, if `is_crossed`.
 */
INLINE void iq2_codes(vint quads[8], const vint found[2], vint signs, bool is_crossed) {
    static const uint8_t codes[16] = PLUS_AND_MINUS(WIDE_OFFSET, 8, 25, 43, 0, 8, 25, 43, 0);
    UNROLLED for (int q = 0; q < 8; q++) {
        const int run = q / 2, first = 8 * (is_crossed ? run % 2 * 2 + run / 2 : run);
        quads[q] = signed_codes(codes, found[q % 2], first, 2, signs, first + q % 2 * 4);
    }
}

INLINE void iq2_xxs_codes(vint quads[8], const char *block, int index) {
    vint found[2], word = word_at(block, AT(iq2_xxs, groups[0].word) + 8 * index);
    find_entries(found, cpu_planes.iq2_xxs, 8, word_at(block, AT(iq2_xxs, groups) + 8 * index),
                 word);
    iq2_codes(quads, found, with_parity(spread_bits(word, 0, 7), 0), false);
}

INLINE void iq2_xs_codes(vint quads[8], const char *block, int index) {
    vint first = word_at(block, AT(iq2_xs, entries) + 8 * index),
         second = word_at(block, AT(iq2_xs, entries) + 8 * index + 4);
    vint found[2], high = merge_bits(shift_right(first, 8), second, 0x00ff00ff);
    find_entries(found, cpu_planes.iq2_xs, 9, merge_bits(first, shift_left(second, 8), 0x00ff00ff),
                 high);
    iq2_codes(quads, found, with_parity(high, 1), true);
}

INLINE void iq2_s_codes(vint quads[8], const char *block, int index) {
    vint found[2], high = word_at(block, AT(iq2_s, high) + index / 4 * 4);
    find_entries(found, cpu_planes.iq2_s, 10, word_at(block, AT(iq2_s, low) + 4 * index),
                 spread_bits(high, index % 4 * 8, 2));
    iq2_codes(quads, found, word_at(block, AT(iq2_s, signs) + 4 * index), false);
}

/* Of 16 values, whose signs start at bit `first_sign`. */
INLINE void iq3_codes(vint quads[4], const uint8_t codes[16], const vint found[2], vint signs,
                      int first_sign) {
    vint entries[2] = {merge_bits(found[0], shift_left(found[1], 8), 0x00ff00ff),
                       merge_bits(shift_right(found[0], 8), found[1], 0x00ff00ff)};
    UNROLLED for (int q = 0; q < 4; q++) {
        quads[q] = signed_codes(codes, entries[q % 2], q / 2 * 16, 4, signs, first_sign + 4 * q);
    }
}

INLINE void iq3_xxs_codes(vint quads[8], const char *block, int index) {
    static const uint8_t codes[16] = PLUS_AND_MINUS(WIDE_OFFSET, 4, 12, 20, 28, 36, 44, 52, 62);
    vint signs = with_parity(spread_bits(word_at(block, AT(iq3_xxs, words) + 4 * index), 0, 7), 0);
    UNROLLED for (int half = 0; half < 2; half++) {
        vint found[2], low = word_at(block, AT(iq3_xxs, indices) + 8 * index + 4 * half);
        find_entries(found, cpu_planes.iq3_xxs, 8, low, low);
        iq3_codes(quads + (ptrdiff_t)4 * half, codes, found, signs, 16 * half);
    }
}

INLINE void iq3_s_codes(vint quads[8], const char *block, int index) {
    static const uint8_t codes[16] = PLUS_AND_MINUS(IQ3_S_OFFSET, 1, 3, 5, 7, 9, 11, 13, 15);
    vint signs = word_at(block, AT(iq3_s, signs) + 4 * index);
    vint found[2], high = word_at(block, AT(iq3_s, high) + index / 4 * 4);
    UNROLLED for (int half = 0; half < 2; half++) {
        find_entries(found, cpu_planes.iq3_s, 9,
                     word_at(block, AT(iq3_s, low) + 8 * index + 4 * half),
                     spread_bits(high, index % 4 * 8 + 4 * half, 1));
        iq3_codes(quads + (ptrdiff_t)4 * half, codes, found, signs, 16 * half);
    }
}

/* A code is 8 times its level, plus 2 unless a bit of `word` is set: for each run, the one `step`
 * after the last run's. */
INLINE void iq1_codes(vint quads[8], const vint found[2], vint word, int first, int step) {
    UNROLLED for (int q = 0; q < 8; q++) {
        vint shift = ~spread_bits(word, first + q / 2 * step - 1, 0) & 0x02020202;
        quads[q] = merge_bits(spread_bits(found[q % 2], q / 2 * 8 - 3, 2), shift, 0x18181818);
    }
}

INLINE void iq1_s_codes(vint quads[8], const char *block, int index) {
    vint found[2], word = word_at(block, AT(iq1_s, groups) + index / 2 * 4);
    find_entries(found, cpu_planes.iq1, 11, word_at(block, AT(iq1_s, low) + 4 * index),
                 spread_bits(word, index % 2 * 16, 3));
    iq1_codes(quads, found, word, index % 2 * 16 + 15, 0);
}

INLINE void iq1_m_codes(vint quads[8], const char *block, int index) {
    vint found[2], word = word_at(block, AT(iq1_m, nibbles) + index / 2 * 4);
    find_entries(found, cpu_planes.iq1, 11, word_at(block, 4 * index),
                 spread_bits(word, index % 2 * 16, 4));
    iq1_codes(quads, found, word, index % 2 * 16 + 3, 4);
}

static const strip_format iq1_s = {
    .type = TENON_TYPE_IQ1_S,
    .lead_bytes = 2,
    .offset = IQ1_OFFSET,
    .shape = &by_32,
    .read = {.scale = eighth_of_leading_scale, .factor = iq1_s_factor, .together = iq1_s_codes},
};
static const strip_format iq1_m = {
    .type = TENON_TYPE_IQ1_M,
    .offset = IQ1_OFFSET,
    .shape = &by_16,
    .read = {.scale = iq1_m_scale, .factor = iq1_m_factor, .together = iq1_m_codes},
};
static const strip_format iq2_xxs = {
    .type = TENON_TYPE_IQ2_XXS,
    .lead_bytes = 2,
    .offset = WIDE_OFFSET,
    .shape = &by_32_wide,
    .read = {.scale = eighth_of_leading_scale, .factor = iq2_xxs_factor, .together = iq2_xxs_codes},
};
static const strip_format iq2_xs = {
    .type = TENON_TYPE_IQ2_XS,
    .lead_bytes = 2,
    .offset = WIDE_OFFSET,
    .shape = &by_16_wide,
    .read = {.scale = eighth_of_leading_scale, .factor = iq2_xs_factor, .together = iq2_xs_codes},
};
static const strip_format iq2_s = {
    .type = TENON_TYPE_IQ2_S,
    .lead_bytes = 2,
    .offset = WIDE_OFFSET,
    .shape = &by_16_wide,
    .read = {.scale = eighth_of_leading_scale, .factor = iq2_s_factor, .together = iq2_s_codes},
};
static const strip_format iq3_xxs = {
    .type = TENON_TYPE_IQ3_XXS,
    .lead_bytes = 2,
    .offset = WIDE_OFFSET,
    .shape = &by_32_wide,
    .read = {.scale = iq3_xxs_scale, .factor = iq3_xxs_factor, .together = iq3_xxs_codes},
};
static const strip_format iq3_s = {
    .type = TENON_TYPE_IQ3_S,
    .lead_bytes = 2,
    .offset = IQ3_S_OFFSET,
    .shape = &by_32,
    .read = {.scale = leading_scale, .factor = iq3_s_factor, .together = iq3_s_codes},
};

STRIP_KERNELS(iq1_s)
STRIP_KERNELS(iq1_m)
STRIP_KERNELS(iq2_xxs)
STRIP_KERNELS(iq2_xs)
STRIP_KERNELS(iq2_s)
STRIP_KERNELS(iq3_xxs)
STRIP_KERNELS(iq3_s)

static void install(cpu_kernels *kernels) {
    INSTALL_FORMAT(kernels, iq1_s, &iq1_s);
    INSTALL_FORMAT(kernels, iq1_m, &iq1_m);
    INSTALL_FORMAT(kernels, iq2_xxs, &iq2_xxs);
    INSTALL_FORMAT(kernels, iq2_xs, &iq2_xs);
    INSTALL_FORMAT(kernels, iq2_s, &iq2_s);
    INSTALL_FORMAT(kernels, iq3_xxs, &iq3_xxs);
    INSTALL_FORMAT(kernels, iq3_s, &iq3_s);
}

const cpu_tier cpu_avx512_vbmi = {.name = "avx512-vbmi", .install = install, .float_rate = 60};
