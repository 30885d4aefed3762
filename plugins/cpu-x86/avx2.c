/* AVX2 with FMA and F16C. */
#include "tiers.h"

#include <immintrin.h>

enum { LANES = 8, INTEGER_COLUMNS = 5, FLOAT_COLUMNS = 6, GEMV_STREAMS = 2, DOT_IN_HALVES = 1 };

#include "cpu/vector/primitives.h"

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

INLINE vint gather(const uint32_t *table, vint indices) {
    return (vint)_mm256_i32gather_epi32((const int *)table, (__m256i)indices, 4);
}

INLINE vint spread_byte(vint bytes, int index) {
    vint picks = ((vint){0, 4, 8, 12, 0, 4, 8, 12} + index) * 0x01010101;
    return (vint)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)picks);
}

INLINE vint dot_pairs(vint a, vint b) {
    return (vint)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE vint dot_join(vint sum, vint other) {
    return (vint)_mm256_add_epi16((__m256i)sum, (__m256i)other);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order(dot_join(sum, (vint)_mm256_maddubs_epi16((__m256i)codes, (__m256i)x)));
}

INLINE vint dot_total(vint sum) {
    return dot_pairs(sum, splat_int(0x00010001));
}

INLINE vint dot_factor(vint bytes, int index) {
    return (vint)_mm256_srai_epi16((__m256i)spread_byte(bytes, index), 8);
}

INLINE vint dot_scaled(vint sum, vint factor) {
    return dot_pairs(sum, factor);
}

/* The codes' signs move to x, so that two products fit in 16 bits. */
INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    __m256i halves = _mm256_maddubs_epi16(_mm256_abs_epi8((__m256i)codes),
                                          _mm256_sign_epi8((__m256i)x, (__m256i)codes));
    return in_order(sum + dot_total((vint)halves));
}

#include "cpu/vector/all.h"

void x86_install_avx2(cpu_kernels *kernels) {
    install_all(kernels);
}
