/* Dot products of four bytes. */
#define TIER dotprod
#define LANES 4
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

#include "sdot.h"

#include "cpu/vector/quantized.h"

const cpu_tier cpu_dotprod = {.name = "dotprod", .install = install_quantized, .float_rate = 18};
