/* Which tiers a processor and its operating system allow. */
#ifndef CPU_X86_DETECT_H
#define CPU_X86_DETECT_H

#include <stdint.h>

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

typedef struct x86_registers {
    uint32_t eax, ebx, ecx, edx;
} x86_registers;

typedef struct x86_probe {
    x86_registers (*cpuid)(uint32_t leaf, uint32_t subleaf); /* zeros for a leaf that is absent */
    uint64_t (*xcr0)(void);                                  /* traps unless CPUID shows OSXSAVE */
} x86_probe;

/* A bit for each of the X86_* tiers. */
uint32_t x86_usable_tiers(const x86_probe *probe);

#endif
