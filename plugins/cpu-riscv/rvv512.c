#include "rvv.h"
#include "tiers.h"

void riscv_install_rvv512(cpu_kernels *kernels) {
    install_all(kernels);
}
