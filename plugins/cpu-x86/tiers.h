/* The x86-64 tiers. Each one's file alone is compiled with its instructions. */
#ifndef CPU_X86_TIERS_H
#define CPU_X86_TIERS_H

#include "cpu/kernels.h"

enum {
    X86_BASELINE,
    X86_AVX2,
    X86_AVX_VNNI,
    X86_AVX512_BW,
    X86_AVX512,
    X86_AVX512_VBMI,
    X86_AVX512_BF16,
    X86_TIER_COUNT
};

void x86_install_baseline(cpu_kernels *kernels);
void x86_install_avx2(cpu_kernels *kernels);
void x86_install_avx_vnni(cpu_kernels *kernels);
void x86_install_avx512_bw(cpu_kernels *kernels);
void x86_install_avx512(cpu_kernels *kernels);
void x86_install_avx512_vbmi(cpu_kernels *kernels);
void x86_install_avx512_bf16(cpu_kernels *kernels);

tenon_status x86_search_avx2(const struct search_task *task);

#endif
