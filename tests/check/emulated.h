/* Included before a tier's file, so that SIMDe computes its instructions with AVX2 alone. */
#ifndef TESTS_EMULATED_H
#define TESTS_EMULATED_H

#define NO_UNROLLING
#define SIMDE_ENABLE_NATIVE_ALIASES

#include <immintrin.h>
#include <simde/x86/avx512.h>
#include <simde/x86/gfni.h>

#include "formats/half.h"

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

/* What SIMDe 0.8.2 lacks. */

typedef int8_t bytes_16 __attribute__((vector_size(16)));
typedef uint16_t halves_16 __attribute__((vector_size(32)));
typedef int32_t words_8 __attribute__((vector_size(32)));
typedef int32_t words_16 __attribute__((vector_size(64)));

static inline halves_16 narrow_each(__m512 x, uint16_t (*narrow)(float)) {
    halves_16 halves;
    for (int i = 0; i < 16; i++) {
        halves[i] = narrow(x[i]);
    }
    return halves;
}

static inline words_16 emulated_gather(words_16 indices, const uint32_t *table) {
    for (int i = 0; i < 16; i++) {
        indices[i] = (int32_t)table[indices[i]];
    }
    return indices;
}

static inline __m512i emulated_long_gather(words_8 indices, const uint64_t *table) {
    __m512i entries;
    for (int i = 0; i < 8; i++) {
        entries[i] = (long long)table[indices[i]];
    }
    return entries;
}

#define _mm512_cvtepi32_epi16(x) ((__m256i) __builtin_convertvector((words_16)(x), halves_16))
#define _mm512_cvtepi8_epi32(x) ((__m512i) __builtin_convertvector((bytes_16)(x), words_16))
#define _mm512_cvtneps_pbh(x) ((__m256bh)narrow_each(x, float_to_bfloat))
#define _mm512_cvtps_ph(x, rounding) ((__m256i)narrow_each(x, float_to_half))
#define _mm512_i32gather_epi32(indices, table, scale) emulated_gather((words_16)(indices), table)
#define _mm512_i32gather_epi64(indices, table, scale)                                              \
    emulated_long_gather((words_8)(indices), table)

#endif
