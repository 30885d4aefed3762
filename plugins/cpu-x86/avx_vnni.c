/* AVX-VNNI: dot products of bytes in one instruction, on 256 bits. */
#define TIER avx_vnni
#define LANES 8
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 6
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"
#define HAS_GATHER_BOTH
#define HAS_SUM_EACH

#include "cpu/vector/whole_sums.h"
#include "ymm.h"

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order((vint)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)codes, (__m256i)x));
}

#include "cpu/vector/quantized.h"

const cpu_tier cpu_avx_vnni = {.name = "avx-vnni", .install = install_quantized, .float_rate = 40};
