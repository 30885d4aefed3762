/* The rest of the dot primitives, for a tier whose dot_add keeps one 32-bit sum in a lane. */
#ifndef CPU_VECTOR_WHOLE_SUMS_H
#define CPU_VECTOR_WHOLE_SUMS_H

#include "primitives.h"

INLINE vint dot_join(vint sum, vint other) {
    return sum + other;
}

INLINE vint dot_total(vint sum) {
    return sum;
}

INLINE vint dot_factor(vint bytes, int index) {
    return shift_left(bytes, 24 - 8 * index) >> 24;
}

INLINE vint dot_scaled(vint sum, vint factor) {
    return sum * factor;
}

INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    return dot_add(sum, codes, x);
}

#endif
