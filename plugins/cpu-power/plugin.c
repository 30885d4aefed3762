#include "cpu/engine.h"

#include <sys/auxv.h>

extern const cpu_tier cpu_vsx, cpu_power9, cpu_mma;

const char cpu_plugin_description[] = "little-endian POWER processors";

cpu_processor cpu_find_processor(void) {
    unsigned long features = getauxval(AT_HWCAP2);
    bool is_power9 = features & PPC_FEATURE2_ARCH_3_00;
    return (cpu_processor){.description = "ppc64le",
                           .tiers = {
                               {&cpu_vsx, true},
                               {&cpu_power9, is_power9},
                               {&cpu_mma, is_power9 && features & PPC_FEATURE2_MMA},
                           }};
}
