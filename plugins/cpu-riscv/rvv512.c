#include "rvv.h"
#include "tiers.h"

_Static_assert(__riscv_v_fixed_vlen == 512, "give -march to configure, not to make");

void riscv_install_rvv512(cpu_kernels *kernels) {
    install_all(kernels);
}
