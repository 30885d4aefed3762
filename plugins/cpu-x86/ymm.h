/* The primitives of the 256-bit tiers, but for their dot products of bytes. */
#ifndef CPU_X86_YMM_H
#define CPU_X86_YMM_H

#include "cpu/vector/primitives.h"

#include <immintrin.h>

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return _mm256_max_ps(a, b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return _mm256_min_ps(a, b);
}

INLINE vint larger_int(vint a, vint b) {
    return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

INLINE vfloat square_root(vfloat x) {
    return _mm256_sqrt_ps(x);
}

INLINE vint nearest_int(vfloat x) {
    return (vint)_mm256_cvtps_epi32(x);
}

INLINE vint in_order(vint x) {
    __asm__ volatile("" : "+x"(x));
    return x;
}

INLINE vint evens(vint a, vint b) {
    return (vint)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((vfloat)a, (vfloat)b, 0x88),
                                          0xd8);
}

INLINE vint odds(vint a, vint b) {
    return (vint)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((vfloat)a, (vfloat)b, 0xdd),
                                          0xd8);
}

INLINE vfloat sum_neighbours(vfloat a, vfloat b) {
    return _mm256_shuffle_ps(a, b, 0x88) + _mm256_shuffle_ps(a, b, 0xdd);
}

/* Only the last step crosses the halves of a register. */
INLINE vfloat sum_each(vint x[LANES]) {
    vfloat fours[2];
    UNROLLED for (ptrdiff_t i = 0; i < 2; i++) {
        fours[i] = sum_neighbours(sum_neighbours((vfloat)x[4 * i], (vfloat)x[4 * i + 1]),
                                  sum_neighbours((vfloat)x[4 * i + 2], (vfloat)x[4 * i + 3]));
    }
    return _mm256_blend_ps(fours[0], fours[1], 0xf0) +
           _mm256_permute2f128_ps(fours[0], fours[1], 0x21);
}

INLINE vint load_i8(const void *from) {
    return (vint)_mm256_cvtepi8_epi32(_mm_loadl_epi64(from));
}

INLINE vint load_u16(const void *from) {
    return (vint)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

INLINE vfloat load_f16(const void *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

INLINE void store_u16(void *to, vint x) {
    _mm_storeu_si128(to, _mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                                          _mm256_extracti128_si256((__m256i)x, 1)));
}

INLINE void store_f16(void *to, vfloat x) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vint to_bytes(const vint x[4]) {
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32((__m256i)x[0], (__m256i)x[1]),
                                       _mm256_packs_epi32((__m256i)x[2], (__m256i)x[3]));
    return (vint)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    return (vint)_mm256_shuffle_epi8(both, (__m256i)nibbles);
}

/* These are in place of vpgatherdd, which is slower on Zen and Ice Lake: a broadcast is only a
 * load, and a blend has any port. */

INLINE vint two_entries(const uint32_t *table, size_t even, size_t odd) {
    return in_order((vint)_mm256_blend_epi32((__m256i)splat_word(&table[even]),
                                             (__m256i)splat_word(&table[odd]), 0xaa));
}

INLINE vint blend_twos(const vint x[LANES / 2]) {
    return (vint)_mm256_blend_epi32(_mm256_blend_epi32((__m256i)x[0], (__m256i)x[1], 0xcc),
                                    _mm256_blend_epi32((__m256i)x[2], (__m256i)x[3], 0xcc), 0xf0);
}

INLINE vint gather(const uint32_t *table, vint indices) {
    vuint stored = (vuint)indices;
    __asm__("" : "+m"(stored)); /* a load is cheaper than an extraction */
    vint twos[LANES / 2];
    UNROLLED for (int lane = 0; lane < LANES; lane += 2) {
        twos[lane / 2] = two_entries(table, stored[lane], stored[lane + 1]);
    }
    return blend_twos(twos);
}

/* A blend's mask must be a constant expression. */
#define PUT_ENTRY(to, index, lane)                                                                 \
    (to) = in_order((lane) == 0 ? splat_word(&table[index])                                        \
                                : (vint)_mm256_blend_epi32((__m256i)(to),                          \
                                                           (__m256i)splat_word(&table[index]),     \
                                                           1 << (lane)))
#define GATHER_LANE(lane)                                                                          \
    both = (uint32_t)(*indices)[lane];                                                             \
    __asm__ volatile("" : "+r"(both)); /* one load for both halves */                              \
    PUT_ENTRY(lows, both & 0xffff, lane);                                                          \
    PUT_ENTRY(highs, both >> 16, lane)

INLINE void gather_both(vint *low, vint *high, const uint32_t *table, const vint *indices) {
    vint lows = {0}, highs = {0};
    size_t both;
    GATHER_LANE(0);
    GATHER_LANE(1);
    GATHER_LANE(2);
    GATHER_LANE(3);
    GATHER_LANE(4);
    GATHER_LANE(5);
    GATHER_LANE(6);
    GATHER_LANE(7);
    *low = lows;
    *high = highs;
}

INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half) {
    vfloat rows[2]; /* 0, 1, 4 and 5; and the others */
    UNROLLED for (int k = 0; k < 2; k++) {
        __m256i x[4];
        UNROLLED for (int i = 0; i < 4; i++) {
            const int lane = 2 * k + i % 2 + i / 2 * 4;
            x[i] = _mm256_set1_epi64x((int64_t)table[lanes[2 * lane + half]]);
        }
        rows[k] = (vfloat)_mm256_blend_epi32(_mm256_blend_epi32(x[0], x[1], 0xcc),
                                             _mm256_blend_epi32(x[2], x[3], 0xcc), 0xf0);
    }
    found[0] = (vint)_mm256_shuffle_ps(rows[0], rows[1], 0x88);
    found[1] = (vint)_mm256_shuffle_ps(rows[0], rows[1], 0xdd);
}

INLINE vint with_signs(vint bytes, vint signs) {
    return (vint)_mm256_sign_epi8((__m256i)bytes, (__m256i)signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    vint picks = ((vint){0, 4, 8, 12, 0, 4, 8, 12} + index) * 0x01010101;
    return (vint)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)picks);
}

INLINE vint dot_pairs(vint a, vint b) {
    return (vint)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

#endif
