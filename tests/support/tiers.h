/* The tiers of this machine's CPU plugin, but for those that are used only if named. */
#ifndef TESTS_TIERS_H
#define TESTS_TIERS_H

#include "suite.h"

#include <string.h>

#if defined ONLY_GENERIC_CPU
#define LOWER_TIERS
#elif defined __x86_64__
#define LOWER_TIERS "baseline", "avx2", "avx-vnni", "avx512-bw", "avx512",
#elif defined __aarch64__
#define LOWER_TIERS "neon", "dotprod", "i8mm",
#elif defined __powerpc64__
#define LOWER_TIERS "vsx", "power9",
#elif defined __s390x__
#define LOWER_TIERS "generic", "vxe",
#elif defined __loongarch__
#define LOWER_TIERS "generic", "lsx",
#else /* RISC-V and 32-bit Arm */
#define LOWER_TIERS "generic",
#endif

enum { MOST_TIERS = 8 };

/* Fills `caps` with one that reaches each, and counts them. Null is no cap. */
static inline int list_tiers(const char *caps[MOST_TIERS]) {
    static const char *const all[] = {LOWER_TIERS NULL};
    _Static_assert(sizeof all / sizeof *all <= MOST_TIERS, "`caps` holds them");
    char last[32] = "";
    int count = 0;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        const tenon_context_config config = {sizeof config, .backend = "cpu", .threads = 1,
                                             .cpu_isa = all[i]};
        tenon_context *context;
        tenon_device_report cpu = TENON_INIT(tenon_device_report);
        ASSERT_OK(tenon_context_create(&config, &context, &test_error));
        ASSERT_OK(tenon_context_device(context, 0, &cpu));
        if (strcmp(cpu.tier, last) != 0) {
            caps[count++] = all[i];
            snprintf(last, sizeof last, "%s", cpu.tier);
        }
        tenon_context_destroy(context);
    }
    return count;
}

#endif
