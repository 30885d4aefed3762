/* The fastest multiply-add of each CPU tier, in enough independent chains to hide its latency. */
#ifndef __clang__
#pragma GCC optimize("O2") /* below this, GCC keeps the chains in memory */
#endif

#include "ceilings.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { CHAINS = 12, ROUNDS = 1 << 18 };

/* Emits nothing, but keeps a value in a register and hides it from the optimiser. */
#define OPAQUE(value) __asm__ volatile("" : "+x"(value))
#define UNROLLED _Pragma("GCC unroll 12")

static double operations(int lanes) {
    return 2.0 * lanes * CHAINS * ROUNDS;
}

static double f32_sse2(void) {
    __m128 sums[CHAINS] = {0}, x = _mm_set1_ps(0.5f);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            OPAQUE(x);
            sums[i] = _mm_add_ps(sums[i], _mm_mul_ps(x, x));
            OPAQUE(sums[i]);
        }
    }
    return operations(4);
}

/* SSE2 multiplies bytes only once they are widened to 16 bits. */
static double int8_sse2(void) {
    __m128i sums[CHAINS] = {0}, x = _mm_set1_epi16(3);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            OPAQUE(x);
            sums[i] = _mm_add_epi32(sums[i], _mm_madd_epi16(x, x));
            OPAQUE(sums[i]);
        }
    }
    return operations(8);
}

__attribute__((target("avx2,fma"))) static double f32_avx2(void) {
    __m256 sums[CHAINS] = {0}, x = _mm256_set1_ps(0.5f);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            sums[i] = _mm256_fmadd_ps(x, x, sums[i]);
            OPAQUE(sums[i]);
        }
    }
    return operations(8);
}

/* Sums in 16 bits, which narrow weights allow for a whole block. */
__attribute__((target("avx2"))) static double int8_avx2(void) {
    __m256i sums[CHAINS] = {0}, x = _mm256_set1_epi8(3);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            OPAQUE(x);
            sums[i] = _mm256_add_epi16(sums[i], _mm256_maddubs_epi16(x, x));
            OPAQUE(sums[i]);
        }
    }
    return operations(32);
}

__attribute__((target("avx2,avxvnni"))) static double int8_avx_vnni(void) {
    __m256i sums[CHAINS] = {0}, x = _mm256_set1_epi8(3);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            sums[i] = _mm256_dpbusd_avx_epi32(sums[i], x, x);
            OPAQUE(sums[i]);
        }
    }
    return operations(32);
}

__attribute__((target("avx512f"))) static double f32_avx512(void) {
    __m512 sums[CHAINS] = {0}, x = _mm512_set1_ps(0.5f);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            sums[i] = _mm512_fmadd_ps(x, x, sums[i]);
            OPAQUE(sums[i]);
        }
    }
    return operations(16);
}

__attribute__((target("avx512f,avx512bw"))) static double int8_avx512_bw(void) {
    __m512i sums[CHAINS] = {0}, x = _mm512_set1_epi32(0x03030303);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            OPAQUE(x);
            sums[i] = _mm512_add_epi16(sums[i], _mm512_maddubs_epi16(x, x));
            OPAQUE(sums[i]);
        }
    }
    return operations(64);
}

__attribute__((target("avx512f,avx512vnni"))) static double int8_avx512(void) {
    __m512i sums[CHAINS] = {0}, x = _mm512_set1_epi32(0x03030303);
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            sums[i] = _mm512_dpbusd_epi32(sums[i], x, x);
            OPAQUE(sums[i]);
        }
    }
    return operations(64);
}
#endif

const bench_tier *bench_find_tier(const char *name) {
    static const bench_tier tiers[] = {
#ifdef __x86_64__
        {"baseline", f32_sse2, int8_sse2},
        {"avx2", f32_avx2, int8_avx2},
        {"avx-vnni", f32_avx2, int8_avx_vnni},
        {"avx512-bw", f32_avx512, int8_avx512_bw},
        {"avx512", f32_avx512, int8_avx512},
        {"avx512-vbmi", f32_avx512, int8_avx512},
        {"avx512-bf16", f32_avx512, int8_avx512},
#endif
        {0},
    };
    const bench_tier *tier = tiers;
    while (tier->name && strcmp(tier->name, name) != 0) {
        tier++;
    }
    return tier->name ? tier : NULL;
}
