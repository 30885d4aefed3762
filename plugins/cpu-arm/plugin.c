#include "cpu/engine.h"
#include "tiers.h"

#include <asm/hwcap.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

static const cpu_tier tiers[ARM_TIER_COUNT] = {
    [ARM_NEON] = {"neon", arm_install_neon, 8, false},
    [ARM_DOTPROD] = {"dotprod", arm_install_dotprod, 18, false},
    [ARM_I8MM] = {"i8mm", arm_install_i8mm, 30, false},
    [ARM_I8MM_BF16] = {"i8mm-bf16", arm_install_i8mm_bf16, 30, true},
    [ARM_SVE256] = {"sve256", arm_install_sve256, 36, false},
    [ARM_SVE512] = {"sve512", arm_install_sve512, 48, false},
};

/* An SVE tier is compiled for one length. At 128 bits NEON is as wide, and has the same products.
 */
static uint32_t usable_tiers(void) {
    unsigned long first = getauxval(AT_HWCAP), second = getauxval(AT_HWCAP2);
    int sve_bits =
        first & HWCAP_SVE ? 8 * (prctl(PR_SVE_GET_VL, 0, 0, 0, 0) & PR_SVE_VL_LEN_MASK) : 0;
    bool has_dotprod = first & HWCAP_ASIMDDP, has_i8mm = has_dotprod && second & HWCAP2_I8MM;
    const bool is_usable[ARM_TIER_COUNT] = {
        [ARM_NEON] = true,
        [ARM_DOTPROD] = has_dotprod,
        [ARM_I8MM] = has_i8mm,
        [ARM_I8MM_BF16] = has_i8mm && second & HWCAP2_BF16,
        [ARM_SVE256] = sve_bits == 256 && has_i8mm && second & HWCAP2_SVEI8MM,
        [ARM_SVE512] = sve_bits == 512,
    };
    uint32_t usable = 0;
    for (int tier = 0; tier < ARM_TIER_COUNT; tier++) {
        usable |= is_usable[tier] ? 1u << tier : 0;
    }
    return usable;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_CPU;
    info->description = "AArch64 processors";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index;
    cpu_processor processor = {"aarch64", tiers, ARM_TIER_COUNT, usable_tiers()};
    return cpu_open(host, &processor, traits, device, error);
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = CPU_PLUGIN(describe, open_device);
    return &plugin;
}
