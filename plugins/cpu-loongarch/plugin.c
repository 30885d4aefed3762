#include "cpu/engine.h"

#include <asm/hwcap.h>
#include <sys/auxv.h>

extern const cpu_tier cpu_generic, cpu_lsx, cpu_lasx;

const char cpu_plugin_description[] = "LoongArch processors";

cpu_processor cpu_find_processor(void) {
    unsigned long features = getauxval(AT_HWCAP);
    return (cpu_processor){.description = "loongarch64",
                           .tiers = {
                               {&cpu_generic, true},
                               {&cpu_lsx, features & HWCAP_LOONGARCH_LSX},
                               {&cpu_lasx, features & HWCAP_LOONGARCH_LASX},
                           }};
}
