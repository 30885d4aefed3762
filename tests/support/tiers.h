/* Caps that between them reach the best tier of each vector width and kind of product on this
 * machine. tests/check/backends.sh has them all. Null is no cap. */
#ifndef TESTS_TIERS_H
#define TESTS_TIERS_H

#include <stddef.h>

#if defined ONLY_GENERIC_CPU
#define LOWER_TIERS
#elif defined __x86_64__
#define LOWER_TIERS "baseline", "avx2", "avx-vnni",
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

static const char *const tiers[] = {LOWER_TIERS NULL};

#endif
