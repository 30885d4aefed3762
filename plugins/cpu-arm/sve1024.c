/* SVE at 1024 bits, with no extension. */
#define TIER sve1024
#define LANES 32
#define INTEGER_COLUMNS 5 /* with a sixth, a sum is spilled */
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

#include "sve.h"

#include "cpu/vector/all.h"

const cpu_tier cpu_sve1024 = {.name = "sve1024", .install = install_all, .float_rate = 64};
