/* Portable C, which needs nothing of a processor but what the compiler assumes. */
#define TIER generic
#define LANES 4
#define INTEGER_COLUMNS 4
#define FLOAT_COLUMNS 3
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "short_panels.h"
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define NO_UNROLLING /* without vector registers, the kernels would be megabytes of code */

#include "cpu/vector/portable.h"
#include "cpu/vector/scalar_gathers.h"

#include <math.h>

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return MULTIPLY_ADD(a, b, c);
}

INLINE vfloat square_root(vfloat x) {
    return (vfloat){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE vint in_order(vint x) {
    return x;
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    vbyte bytes = (vbyte)nibbles;
    for (int i = 0; i < VECTOR_BYTES; i++) {
        bytes[i] = (uint8_t)table[bytes[i]];
    }
    return (vint)bytes;
}

#include "cpu/vector/all.h"

const cpu_tier cpu_generic = {.name = "generic", .install = install_all, .float_rate = 3};
