/* AVX2 with FMA and F16C. */
#include "tiers.h"

enum { LANES = 8, INTEGER_COLUMNS = 5, FLOAT_COLUMNS = 6, GEMV_STREAMS = 2, DOT_IN_HALVES = 1 };
enum { WIDE_OFFSET = 0 };
#define PREFETCHES_NEAR true

#include "ymm.h"

INLINE vint dot_join(vint sum, vint other) {
    return (vint)_mm256_add_epi16((__m256i)sum, (__m256i)other);
}

INLINE vint dot_halves(vint codes, vint x) {
    return (vint)_mm256_maddubs_epi16((__m256i)codes, (__m256i)x);
}

INLINE vint magnitudes_of(vint bytes) {
    return (vint)_mm256_abs_epi8((__m256i)bytes);
}

#include "half_sums.h"

#include "cpu/vector/lane_panels.h"

#include "cpu/vector/all.h"

void x86_install_avx2(cpu_kernels *kernels) {
    install_all(kernels);
    kernels->search = x86_search_avx2;
}
