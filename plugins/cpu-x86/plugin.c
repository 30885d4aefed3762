#include "cpu/engine.h"
#include "detect.h"

#include <cpuid.h>

extern const cpu_tier cpu_baseline, cpu_avx2, cpu_avx_vnni, cpu_avx512_bw, cpu_avx512,
    cpu_avx512_vbmi, cpu_avx512_bf16;

static const cpu_tier *const tiers[X86_TIER_COUNT] = {
    [X86_BASELINE] = &cpu_baseline,       [X86_AVX2] = &cpu_avx2,
    [X86_AVX_VNNI] = &cpu_avx_vnni,       [X86_AVX512_BW] = &cpu_avx512_bw,
    [X86_AVX512] = &cpu_avx512,           [X86_AVX512_VBMI] = &cpu_avx512_vbmi,
    [X86_AVX512_BF16] = &cpu_avx512_bf16,
};

const char cpu_plugin_description[] = "x86-64 processors";

static x86_registers read_cpuid(uint32_t leaf, uint32_t subleaf) {
    x86_registers r = {0};
    __get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
    return r;
}

static uint64_t read_xcr0(void) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}

cpu_processor cpu_find_processor(void) {
    x86_registers brand[4] = {read_cpuid(0x80000002, 0), read_cpuid(0x80000003, 0),
                              read_cpuid(0x80000004, 0)};
    char *name = (char *)brand + strspn((char *)brand, " ");
    for (char *end = name + strlen(name); end > name && end[-1] == ' '; end--) {
        end[-1] = '\0';
    }
    cpu_processor processor = {0};
    snprintf(processor.description, sizeof processor.description, "%s", name);
    uint32_t usable = x86_usable_tiers(&(x86_probe){read_cpuid, read_xcr0});
    for (int i = 0; i < X86_TIER_COUNT; i++) {
        processor.tiers[i].tier = tiers[i];
        processor.tiers[i].is_usable = usable >> i & 1;
    }
    return processor;
}
