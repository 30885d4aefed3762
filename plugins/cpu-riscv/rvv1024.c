/* RVV 1.0 at 1024 bits. */
#define TIER rvv1024
#define LANES 32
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

const cpu_tier cpu_rvv1024 = {.name = "rvv1024", .install = install_all, .float_rate = 24};
