/* What all the tiers have alike.  */
#ifndef CPU_ARM_COMMON_H
#define CPU_ARM_COMMON_H

#include "cpu/vector/whole_sums.h"

/* dot_add takes signed codes too. These are the rest of what panels.h needs. */

/* The first, or the second, lane of each pair in `a`, each followed by that of `b`. */
INLINE vint transposed(vint a, vint b, int which);
/* In each 128 bits, a and x are two rows of eight bytes: the four products, by rows of a. */
#ifdef HAS_MATRICES
INLINE vint matrix_add(vint sums, vint a, const void *x);
#endif

/* The integers times SUM_UNIT. */
INLINE vfloat in_sum_units(vint x);

INLINE vfloat add_scaled_dot(vfloat sum, vint dot, vfloat scale, float x_scale) {
    return multiply_add(in_sum_units(dot) * scale, splat(x_scale), sum);
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

#endif
