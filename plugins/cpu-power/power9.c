/* POWER9: conversions of f16, and loads in the order of the lanes. */
#define TIER power9
#define LANES 4
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_FROM_F16_BITS

#include "power9.h"

#include "cpu/vector/all.h"

const cpu_tier cpu_power9 = {.name = "power9", .install = install_all, .float_rate = 14};
