/* The search for blocks in AVX2, which the later tiers use too. */
#ifndef CPU_X86_AVX2_SEARCH_H
#define CPU_X86_AVX2_SEARCH_H

#include "cpu/kernels.h"

tenon_status search_avx2(const struct search_task *task);

#endif
