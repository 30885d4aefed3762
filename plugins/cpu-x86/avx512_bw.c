/* AVX-512 F, BW, DQ and VL. */
#define TIER avx512_bw
#define LANES 16
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_SIGNS_APART

#include "cpu/vector/half_sums.h"
#include "zmm.h"

INLINE vint dot_halves(vint codes, vint x) {
    return (vint)_mm512_maddubs_epi16((__m512i)codes, (__m512i)x);
}

INLINE vint magnitudes_of(vint bytes) {
    return (vint)_mm512_abs_epi8((__m512i)bytes);
}

#include "cpu/vector/all.h"

const cpu_tier cpu_avx512_bw = {.name = "avx512-bw", .install = install_all, .float_rate = 60};
