/* AVX-512 F, BW, DQ and VL. */
#include "tiers.h"

enum { DOT_IN_HALVES = 1, WIDE_OFFSET = 0 };

#include "zmm.h"

INLINE vint dot_join(vint sum, vint other) {
    return (vint)_mm512_add_epi16((__m512i)sum, (__m512i)other);
}

INLINE vint dot_halves(vint codes, vint x) {
    return (vint)_mm512_maddubs_epi16((__m512i)codes, (__m512i)x);
}

INLINE vint magnitudes_of(vint bytes) {
    return (vint)_mm512_abs_epi8((__m512i)bytes);
}

#include "half_sums.h"

#include "cpu/vector/lane_panels.h"

#include "cpu/vector/all.h"

void x86_install_avx512_bw(cpu_kernels *kernels) {
    install_all(kernels);
}
