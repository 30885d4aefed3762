/* SVE at 256 bits, with its matrix products: Neoverse V1. */
#define HAS_MATRICES
#include "sve.h"
#include "tiers.h"

INLINE vint matrix_add(vint sums, vint a, const void *x) {
    return pinned(svmmla_s32(sums, as_s8(a), svld1rq_s8(ALL, x)));
}

#include "panels.h"

#include "cpu/vector/all.h"

void arm_install_sve256(cpu_kernels *kernels) {
    install_all(kernels);
}
