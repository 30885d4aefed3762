/* Products of 2 by 8 and 8 by 2 bytes, which only a GEMM can fill. */
#define HAS_MATRICES
#define KEEPS_GEMV true
#include "sdot.h"
#include "tiers.h"

INLINE vint matrix_add(vint sums, vint a, const void *x) {
    return in_order(vmmlaq_s32(sums, (int8x16_t)a, vld1q_s8(x)));
}

#include "panels.h"

#include "cpu/vector/quantized.h"

void arm_install_i8mm(cpu_kernels *kernels) {
    install_quantized(kernels);
}
