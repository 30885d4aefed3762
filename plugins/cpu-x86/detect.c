#include "detect.h"

#include <cpuid.h>
#include <stdbool.h>

/* The register state that the system saves. */
enum { XCR0_YMM = 0x06, XCR0_ZMM = 0xe6 };

static bool has(uint64_t bits, uint64_t wanted) {
    return (bits & wanted) == wanted;
}

uint32_t x86_usable_tiers(const x86_probe *probe) {
    uint32_t tiers = 1 << X86_BASELINE;
    x86_registers basic = probe->cpuid(1, 0), extended = probe->cpuid(7, 0);
    if (!has(basic.ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C) ||
        !has(extended.ebx, bit_AVX2) || !has(probe->xcr0(), XCR0_YMM)) {
        return tiers;
    }
    tiers |= 1 << X86_AVX2;
    uint32_t newer = extended.eax >= 1 ? probe->cpuid(7, 1).eax : 0;
    if (has(newer, bit_AVXVNNI)) {
        tiers |= 1 << X86_AVX_VNNI;
    }
    if (!has(probe->xcr0(), XCR0_ZMM) ||
        !has(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | (uint32_t)bit_AVX512VL)) {
        return tiers;
    }
    tiers |= 1 << X86_AVX512_BW;
    if (has(extended.ecx, bit_AVX512VNNI)) {
        tiers |= 1 << X86_AVX512 | has(extended.ecx, bit_AVX512VBMI | bit_GFNI) << X86_AVX512_VBMI |
                 has(newer, bit_AVX512BF16) << X86_AVX512_BF16;
    }
    return tiers;
}
