/* NEON, which every AArch64 processor has. */
#define TIER neon
#define LANES 4
#define INTEGER_COLUMNS 4
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 0
#define PANELS "cpu-arm/panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_MULTIPLY_ADD_AT
#define COLUMN_EXTRA_WORDS 96
#define SUM_UNIT 0x1p-23f

#include "neon.h"

/* Two products fit in 16 bits, since no column has -128. */
INLINE vint dot_add(vint sum, vint codes, vint x) {
    int8x16_t a = (int8x16_t)codes, b = (int8x16_t)x;
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
    return in_order(vpadalq_s16(sum, pairs));
}

#include "cpu/vector/all.h"

const cpu_tier cpu_neon = {.name = "neon", .install = install_all, .float_rate = 8};
