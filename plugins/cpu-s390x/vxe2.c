/* The second vector enhancements, of the z15, which convert 32-bit integers. */
#define TIER vxe2
#define LANES 4
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_FROM_F16_BITS

#include "vxe.h"

#include "cpu/vector/all.h"

const cpu_tier cpu_vxe2 = {.name = "vxe2", .install = install_all, .float_rate = 18};
