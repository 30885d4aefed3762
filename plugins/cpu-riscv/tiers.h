/* The RISC-V vector tiers: rvv.h, compiled once for each length. */
#ifndef CPU_RISCV_TIERS_H
#define CPU_RISCV_TIERS_H

#include "cpu/kernels.h"

void riscv_install_rvv128(cpu_kernels *kernels);
void riscv_install_rvv256(cpu_kernels *kernels);
void riscv_install_rvv512(cpu_kernels *kernels);
void riscv_install_rvv1024(cpu_kernels *kernels);

#endif
