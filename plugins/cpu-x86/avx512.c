/* AVX-512 VNNI: dot products of bytes in one instruction. */
#define TIER avx512
#define LANES 16
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"

#include "zmm_vnni.h"

#include "cpu/vector/quantized.h"

const cpu_tier cpu_avx512 = {.name = "avx512", .install = install_quantized, .float_rate = 60};
