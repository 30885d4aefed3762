#include "rvv.h"
#include "tiers.h"

_Static_assert(__riscv_v_fixed_vlen == 256, "give -march to configure, not to make");

void riscv_install_rvv256(cpu_kernels *kernels) {
    install_all(kernels);
}
