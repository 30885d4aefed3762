/* NEON, which every AArch64 processor has. */
#include "tiers.h"

enum { INTEGER_COLUMNS = 4 };

#include "neon.h"

/* Two products fit in 16 bits, since no column has -128. */
INLINE vint dot_add(vint sum, vint codes, vint x) {
    int8x16_t a = (int8x16_t)codes, b = (int8x16_t)x;
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
    return in_order(vpadalq_s16(sum, pairs));
}

#include "panels.h"

#include "cpu/vector/all.h"

void arm_install_neon(cpu_kernels *kernels) {
    install_all(kernels);
}
