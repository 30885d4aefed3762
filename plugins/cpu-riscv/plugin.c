#include "cpu/engine.h"
#include "cpu/generic.h"
#include "tiers.h"

#include <sys/auxv.h>

static const cpu_tier tiers[] = {
    {"generic", cpu_install_generic, 2, false},
#if HAVE_RVV
    {"rvv128", riscv_install_rvv128, 6, false},  {"rvv256", riscv_install_rvv256, 10, false},
    {"rvv512", riscv_install_rvv512, 16, false}, {"rvv1024", riscv_install_rvv1024, 16, false},
#endif
};

/* Each tier is compiled for exactly one length. Some vendors' kernels set the bit for version 0.7,
 * which lacks the agnostic policies and so answers a request for them with no length. */
static uint32_t usable_tiers(void) {
    unsigned long vector_bytes = 0;
    if (HAVE_RVV && getauxval(AT_HWCAP) >> ('V' - 'A') & 1) {
        /* vsetvli vector_bytes, zero, e8, m1, ta, ma */
        __asm__ volatile(".insn i 0x57, 7, %0, zero, 0xc0" : "=r"(vector_bytes));
    }
    return 1 | (uint32_t)(vector_bytes / 8);
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_CPU;
    info->description = HAVE_RVV ? "RISC-V processors" : "RISC-V processors; built without RVV";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index;
    cpu_processor processor = {"riscv64", tiers, sizeof tiers / sizeof *tiers, usable_tiers()};
    return cpu_open(host, &processor, traits, device, error);
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = CPU_PLUGIN(describe, open_device);
    return &plugin;
}
