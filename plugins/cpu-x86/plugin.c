#include "cpu/engine.h"
#include "detect.h"
#include "tiers.h"

#include <cpuid.h>

static const cpu_tier tiers[X86_TIER_COUNT] = {
    [X86_BASELINE] = {"baseline", x86_install_baseline, 12, false},
    [X86_AVX2] = {"avx2", x86_install_avx2, 40, false},
    [X86_AVX_VNNI] = {"avx-vnni", x86_install_avx_vnni, 40, false},
    [X86_AVX512_BW] = {"avx512-bw", x86_install_avx512_bw, 60, false},
    [X86_AVX512] = {"avx512", x86_install_avx512, 60, false},
    [X86_AVX512_VBMI] = {"avx512-vbmi", x86_install_avx512_vbmi, 60, false},
    [X86_AVX512_BF16] = {"avx512-bf16", x86_install_avx512_bf16, 60, true},
};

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

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_CPU;
    info->description = "x86-64 processors";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index;
    x86_registers brand[4] = {read_cpuid(0x80000002, 0), read_cpuid(0x80000003, 0),
                              read_cpuid(0x80000004, 0)};
    char *name = (char *)brand + strspn((char *)brand, " ");
    for (char *end = name + strlen(name); end > name && end[-1] == ' '; end--) {
        end[-1] = '\0';
    }
    cpu_processor processor = {name, tiers, X86_TIER_COUNT,
                               x86_usable_tiers(&(x86_probe){read_cpuid, read_xcr0})};
    return cpu_open(host, &processor, traits, device, error);
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version;
    (void)host;
    static const tenon_plugin plugin = CPU_PLUGIN(describe, open_device);
    return &plugin;
}
