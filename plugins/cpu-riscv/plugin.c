#include "cpu/engine.h"

#include <sys/auxv.h>

extern const cpu_tier cpu_generic, cpu_rvv128, cpu_rvv256, cpu_rvv512, cpu_rvv1024;

#if HAVE_RVV
const char cpu_plugin_description[] = "RISC-V processors";

/* Each tier is compiled for exactly one length. Some vendors' kernels set the bit for version 0.7,
 * which lacks the agnostic policies and so answers a request for them with no length. */
cpu_processor cpu_find_processor(void) {
    unsigned long bytes = 0;
    if (getauxval(AT_HWCAP) >> ('V' - 'A') & 1) {
        /* vsetvli bytes, zero, e8, m1, ta, ma */
        __asm__ volatile(".insn i 0x57, 7, %0, zero, 0xc0" : "=r"(bytes));
    }
    return (cpu_processor){.description = "riscv64",
                           .tiers = {
                               {&cpu_generic, true},
                               {&cpu_rvv128, bytes == 16},
                               {&cpu_rvv256, bytes == 32},
                               {&cpu_rvv512, bytes == 64},
                               {&cpu_rvv1024, bytes == 128},
                           }};
}
#else
const char cpu_plugin_description[] = "RISC-V processors; built without RVV";

cpu_processor cpu_find_processor(void) {
    return (cpu_processor){"riscv64", {{&cpu_generic, true}}};
}
#endif
