#include "cpu/engine.h"

#include <sys/auxv.h>

extern const cpu_tier cpu_generic, cpu_neon;

const char cpu_plugin_description[] = "32-bit Arm processors";

cpu_processor cpu_find_processor(void) {
    unsigned long features = getauxval(AT_HWCAP);
    return (cpu_processor){.description = "arm",
                           .tiers = {
                               {&cpu_generic, true},
                               {&cpu_neon, features & HWCAP_ARM_NEON && features & HWCAP_ARM_VFPv4},
                           }};
}
