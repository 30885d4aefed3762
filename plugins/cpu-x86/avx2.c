/* AVX2 with FMA and F16C. */
#define TIER avx2
#define LANES 8
#define INTEGER_COLUMNS 5
#define FLOAT_COLUMNS 6
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_GATHER_BOTH
#define HAS_SUM_EACH
#define HAS_SIGNS_APART
#define PREFETCHES_NEAR true

#include "avx2_search.h"
#include "cpu/vector/half_sums.h"
#include "ymm.h"

INLINE vint dot_halves(vint codes, vint x) {
    return (vint)_mm256_maddubs_epi16((__m256i)codes, (__m256i)x);
}

INLINE vint magnitudes_of(vint bytes) {
    return (vint)_mm256_abs_epi8((__m256i)bytes);
}

#include "cpu/vector/all.h"

static void install(cpu_kernels *kernels) {
    install_all(kernels);
    kernels->search = search_avx2;
}

const cpu_tier cpu_avx2 = {.name = "avx2", .install = install, .float_rate = 40};
