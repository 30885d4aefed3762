/* The primitives of the 512-bit tiers that have VNNI. */
#ifndef CPU_X86_ZMM_VNNI_H
#define CPU_X86_ZMM_VNNI_H

#include "cpu/vector/whole_sums.h"
#include "zmm.h"

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return (vint)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)codes, (__m512i)x);
}

#endif
