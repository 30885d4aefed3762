/* The first vector enhancements, of the z14. */
#define TIER vxe
#define LANES 4
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_FROM_F16_BITS
#define HAS_TO_FLOAT

#include "vxe.h"

/* It converts only 64-bit integers. Each half is put in the low bits of a float, and the floats'
 * sum is rounded once. */
INLINE vfloat to_float(vint x) {
    vfloat high = (vfloat)((x >> 16) + (vint)splat(0x1.8p39f)) - (0x1.8p39f + 0x1p23f);
    return high + (vfloat)((x & 0xffff) | (vint)splat(0x1p23f));
}

#include "cpu/vector/all.h"

const cpu_tier cpu_vxe = {.name = "vxe", .install = install_all, .float_rate = 16};
