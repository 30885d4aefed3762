/* RVV 1.0 at 512 bits. */
#define TIER rvv512
#define LANES 16
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "short_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_DOT_ADD_GROUP
#define MULTIPLY_ADD __builtin_elementwise_fma

#include "rvv.h"

#include "cpu/vector/all.h"

const cpu_tier cpu_rvv512 = {.name = "rvv512", .install = install_all, .float_rate = 16};
