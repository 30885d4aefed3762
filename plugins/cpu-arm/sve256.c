/* SVE at 256 bits, with its matrix products: Neoverse V1. */
#define TIER sve256
#define LANES 8
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 0
#define PANELS "cpu-arm/panels.h"
#define HAS_DOT_ADD_AT
#define HAS_BYTE_SHIFTS
#define HAS_MULTIPLY_ADD_AT
#define COLUMN_EXTRA_WORDS 96
#define SUM_UNIT 0x1p-23f
#define HAS_FROM_F16_BITS
#define HAS_MATRICES

#include "sve.h"

INLINE vint matrix_add(vint sums, vint a, const void *x) {
    return pinned(svmmla_s32(sums, as_s8(a), svld1rq_s8(ALL, x)));
}

#include "cpu/vector/all.h"

const cpu_tier cpu_sve256 = {.name = "sve256", .install = install_all, .float_rate = 36};
