#include "cpu/engine.h"

#include <asm/hwcap.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

extern const cpu_tier cpu_neon, cpu_dotprod, cpu_i8mm, cpu_i8mm_bf16, cpu_sve256, cpu_sve512,
    cpu_sve1024;

const char cpu_plugin_description[] = "AArch64 processors";

/* An SVE tier is compiled for one length. At 128 bits NEON is as wide, with the same products. */
cpu_processor cpu_find_processor(void) {
    unsigned long first = getauxval(AT_HWCAP), second = getauxval(AT_HWCAP2);
    int sve_bits =
        first & HWCAP_SVE ? 8 * (prctl(PR_SVE_GET_VL, 0, 0, 0, 0) & PR_SVE_VL_LEN_MASK) : 0;
    bool has_dotprod = first & HWCAP_ASIMDDP, has_i8mm = has_dotprod && second & HWCAP2_I8MM;
    return (cpu_processor){
        .description = "aarch64",
        .tiers = {
            {&cpu_neon, true},
            {&cpu_dotprod, has_dotprod},
            {&cpu_i8mm, has_i8mm},
            {&cpu_i8mm_bf16, has_i8mm && second & HWCAP2_BF16},
            {&cpu_sve256, sve_bits == 256 && has_i8mm && second & HWCAP2_SVEI8MM},
            {&cpu_sve512, sve_bits == 512},
            {&cpu_sve1024, sve_bits == 1024},
        }};
}
