/* VSX as POWER8 has it, and so every little-endian POWER processor. */
#define TIER vsx
#define LANES 4
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_DOT_ADD_AT
#define HAS_FROM_F16_BITS
#define HAS_MULTIPLY_ADD_AT

#include "vsx.h"
#include "cpu/vector/soft_f16.h"

/* One load serves two quads. */
INLINE vint dot_add_at(vint sum, vint codes, const int8_t *x, int quad) {
    return dot_add(sum, codes, quad ? vec_splat(splat_pair(x), 1) : vec_splat(splat_pair(x), 0));
}

/* A float would be widened by its load, and narrowed again. */
INLINE vfloat multiply_add_at(vfloat a, const float *b, vfloat c) {
    return multiply_add(a, (vfloat)splat_word(b), c);
}

#include "cpu/vector/all.h"

const cpu_tier cpu_vsx = {.name = "vsx", .install = install_all, .float_rate = 12};
