#include "rvv.h"
#include "tiers.h"

void riscv_install_rvv128(cpu_kernels *kernels) {
    install_all(kernels);
}
