/* Elementary functions, lane by lane. A NaN stays a NaN. */
#ifndef CPU_VECTOR_FUNCTIONS_H
#define CPU_VECTOR_FUNCTIONS_H

#include "primitives.h"

#include <float.h>

/* Splits exp(x) into a power of two, which is 0 below -87.7 and infinite above 88.4, times one
 * plus the returned value. */
INLINE vfloat split_exp(vfloat x, vfloat *power) {
    x = smaller(splat(88.7f), larger(splat(-88.0f), x));
    /* Adding this rounds to an integer, and leaves the biased exponent in the low bits. */
    const vfloat rounder = splat(0x1.8p23f + 127);
    vfloat shifted = multiply_add(x, splat(1.44269504f), rounder), n = shifted - rounder;
    *power = (vfloat)shift_left((vint)shifted, 23);
    /* ln 2 in two parts, the first short enough for an exact product. */
    vfloat r = multiply_add(n, splat(-1.42860677e-6f), multiply_add(n, splat(-0x1.62e4p-1f), x));
    vfloat series = multiply_add(r, splat(1.0f / 720), splat(1.0f / 120));
    series = multiply_add(r, series, splat(1.0f / 24));
    series = multiply_add(r, series, splat(1.0f / 6));
    series = multiply_add(r, series, splat(0.5f));
    return multiply_add(r * r, series, r);
}

INLINE vfloat exp_of(vfloat x) {
    vfloat power, excess = split_exp(x, &power);
    return (excess + 1.0f) * power;
}

INLINE vfloat tanh_of(vfloat x) {
    vfloat power, excess = split_exp(smaller(splat(40), x + x), &power);
    vfloat less_one = multiply_add(power, excess, power - 1.0f);
    return less_one / (less_one + 2.0f);
}

/* x * sigmoid(t), where t grows with x. */
INLINE vfloat gated(vfloat x, vfloat t) {
    return larger(splat(-FLT_MAX), x) / (exp_of(-t) + 1.0f);
}

INLINE vfloat silu_of(vfloat x) {
    return gated(x, x);
}

INLINE vfloat gelu_of(vfloat x) {
    const float slope = 1.59576912f; /* 2 * sqrt(2 / pi) */
    return gated(x, x * multiply_add(x * x, splat(slope * 0.044715f), splat(slope)));
}

#endif
