/* AVX-VNNI: dot products of bytes in one instruction, on 256 bits. */
#include "tiers.h"

enum { LANES = 8, INTEGER_COLUMNS = 6, GEMV_STREAMS = 2, DOT_IN_HALVES = 0 };
enum { WIDE_OFFSET = 128 };

#include "ymm.h"

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order((vint)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)codes, (__m256i)x));
}

#include "cpu/vector/whole_sums.h"

#include "cpu/vector/lane_panels.h"

#include "cpu/vector/quantized.h"

void x86_install_avx_vnni(cpu_kernels *kernels) {
    install_quantized(kernels);
}
