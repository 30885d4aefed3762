/* The AArch64 tiers. Each one's file alone is compiled with its instructions. */
#ifndef CPU_ARM_TIERS_H
#define CPU_ARM_TIERS_H

#include "cpu/kernels.h"

enum { ARM_NEON, ARM_DOTPROD, ARM_I8MM, ARM_I8MM_BF16, ARM_SVE256, ARM_SVE512, ARM_TIER_COUNT };

void arm_install_neon(cpu_kernels *kernels);
void arm_install_dotprod(cpu_kernels *kernels);
void arm_install_i8mm(cpu_kernels *kernels);
void arm_install_i8mm_bf16(cpu_kernels *kernels);
void arm_install_sve256(cpu_kernels *kernels);
void arm_install_sve512(cpu_kernels *kernels);

#endif
