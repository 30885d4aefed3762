#include "cpu/engine.h"

#include <sys/auxv.h>

extern const cpu_tier cpu_generic, cpu_vxe, cpu_vxe2;

const char cpu_plugin_description[] = "IBM Z processors";

cpu_processor cpu_find_processor(void) {
    unsigned long features = getauxval(AT_HWCAP);
    return (cpu_processor){.description = "s390x",
                           .tiers = {
                               {&cpu_generic, true},
                               {&cpu_vxe, features & HWCAP_S390_VXRS_EXT},
                               {&cpu_vxe2, features & HWCAP_S390_VXRS_EXT2},
                           }};
}
