/* The rest of the dot primitives, for a tier whose dot_add keeps two 16-bit sums in a lane. */
#ifndef CPU_VECTOR_HALF_SUMS_H
#define CPU_VECTOR_HALF_SUMS_H

#include "primitives.h"

INLINE vint dot_join(vint sum, vint other) {
    return (vint)((vushort)sum + (vushort)other);
}

INLINE vint dot_total(vint sum) {
    return dot_pairs(sum, splat_int(0x00010001));
}

INLINE vint dot_factor(vint bytes, int index) {
    return (vint)((vshort)spread_byte(bytes, index) >> 8);
}

INLINE vint dot_scaled(vint sum, vint factor) {
    return dot_pairs(sum, factor);
}

#ifdef HAS_SIGNS_APART
INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order(dot_join(sum, dot_halves(codes, x)));
}

/* The codes' signs move to x, so that two products fit in 16 bits. */
INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    return in_order(sum + dot_total(dot_halves(magnitudes_of(codes), with_signs(x, codes))));
}
#endif

#endif
