/* The rest of the dot primitives, for the tiers that multiply bytes into pairs of 16-bit sums. */
#ifndef CPU_X86_HALF_SUMS_H
#define CPU_X86_HALF_SUMS_H

#include "cpu/vector/primitives.h"

#define HAS_SIGNS_APART

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order(dot_join(sum, dot_halves(codes, x)));
}

INLINE vint dot_total(vint sum) {
    return dot_pairs(sum, splat_int(0x00010001));
}

INLINE vint dot_factor(vint bytes, int index) {
    typedef int16_t halves __attribute__((vector_size(VECTOR_BYTES)));
    return (vint)((halves)spread_byte(bytes, index) >> 8);
}

INLINE vint dot_scaled(vint sum, vint factor) {
    return dot_pairs(sum, factor);
}

/* The codes' signs move to x, so that two products fit in 16 bits. */
INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    return in_order(sum + dot_total(dot_halves(magnitudes_of(codes), with_signs(x, codes))));
}

#endif
