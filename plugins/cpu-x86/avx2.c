/* AVX2 with FMA and F16C. */
#include "tiers.h"

enum { LANES = 8, INTEGER_COLUMNS = 5, FLOAT_COLUMNS = 6, GEMV_STREAMS = 2, DOT_IN_HALVES = 1 };
enum { WIDE_OFFSET = 0 };
#define PREFETCHES_NEAR true

#include "ymm.h"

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

#include "cpu/vector/lane_panels.h"

#include "cpu/vector/all.h"

void x86_install_avx2(cpu_kernels *kernels) {
    install_all(kernels);
}
