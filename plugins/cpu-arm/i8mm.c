/* Products of 2 by 8 and 8 by 2 bytes, which only a GEMM can fill. */
#define TIER i8mm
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
#define HAS_MATRICES
#define KEEPS_GEMV true

#include "sdot.h"

/* From the intrinsic, GCC copies a tile's sums between registers, on the pipes that multiply. */
INLINE vint matrix_add(vint sums, vint a, const void *x) {
    __asm__ volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(vld1q_s8(x)));
    return sums;
}

#include "cpu/vector/quantized.h"

const cpu_tier cpu_i8mm = {.name = "i8mm", .install = install_quantized, .float_rate = 30};
