/* The primitives of the 512-bit tiers, but for their dot products of bytes. */
#ifndef CPU_X86_ZMM_H
#define CPU_X86_ZMM_H

#include "cpu/vector/primitives.h"

#include <immintrin.h>

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return _mm512_max_ps(a, b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return _mm512_min_ps(a, b);
}

INLINE vint larger_int(vint a, vint b) {
    return (vint)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

INLINE vfloat square_root(vfloat x) {
    return _mm512_sqrt_ps(x);
}

INLINE vint nearest_int(vfloat x) {
    return (vint)_mm512_cvtps_epi32(x);
}

INLINE vint every_other(vint a, vint b, int first) {
    vint picks = (vint){0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30} + first;
    return (vint)_mm512_permutex2var_epi32((__m512i)a, (__m512i)picks, (__m512i)b);
}

INLINE vint in_order(vint x) {
#ifdef __AVX512F__ /* the tests also build this tier on emulated instructions */
    __asm__ volatile("" : "+v"(x));
#endif
    return x;
}

INLINE vint evens(vint a, vint b) {
    return every_other(a, b, 0);
}

INLINE vint odds(vint a, vint b) {
    return every_other(a, b, 1);
}

INLINE vint load_i8(const void *from) {
    return (vint)_mm512_cvtepi8_epi32(_mm_loadu_si128(from));
}

INLINE vint load_u16(const void *from) {
    return (vint)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

INLINE vfloat load_f16(const void *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

INLINE void store_u16(void *to, vint x) {
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)x));
}

INLINE void store_f16(void *to, vfloat x) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vint to_bytes(const vint x[4]) {
    __m512i bytes = _mm512_packs_epi16(_mm512_packs_epi32((__m512i)x[0], (__m512i)x[1]),
                                       _mm512_packs_epi32((__m512i)x[2], (__m512i)x[3]));
    vint order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vint)_mm512_permutexvar_epi32((__m512i)order, bytes);
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    __m512i all = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table));
    return (vint)_mm512_shuffle_epi8(all, (__m512i)nibbles);
}

INLINE vint gather(const uint32_t *table, vint indices) {
    return (vint)_mm512_i32gather_epi32((__m512i)indices, table, 4);
}

INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half) {
    vint entries[2];
    UNROLLED for (ptrdiff_t i = 0; i < 2; i++) {
        __m256i both = _mm256_loadu_si256((const void *)(lanes + i * LANES));
        __m256i indices =
            half ? _mm256_srli_epi32(both, 16) : _mm256_and_si256(both, _mm256_set1_epi32(0xffff));
        entries[i] = (vint)_mm512_i32gather_epi64(indices, table, 8);
    }
    found[0] = evens(entries[0], entries[1]);
    found[1] = odds(entries[0], entries[1]);
}

INLINE vint with_signs(vint bytes, vint signs) {
    return (vint)_mm512_mask_sub_epi8((__m512i)bytes, _mm512_movepi8_mask((__m512i)signs),
                                      _mm512_setzero_si512(), (__m512i)bytes);
}

INLINE vint spread_byte(vint bytes, int index) {
    vint picks = ((vint){0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12} + index) * 0x01010101;
    return (vint)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)picks);
}

INLINE vint dot_pairs(vint a, vint b) {
    return (vint)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

#endif
