/* Elementary functions, lane by lane. A NaN stays a NaN. */
#ifndef CPU_VECTOR_FUNCTIONS_H
#define CPU_VECTOR_FUNCTIONS_H

#include "primitives.h"

#include <float.h>
#include <math.h>

INLINE vfloat choose(vint condition, vfloat yes, vfloat no) {
    return (vfloat)either(condition, (vint)yes, (vint)no);
}

INLINE vfloat limited(vfloat x, float low, float high) {
    return smaller(splat(high), larger(splat(low), x));
}

INLINE vfloat abs_of(vfloat x) {
    return (vfloat)((vint)x & INT32_MAX);
}

/* An f32 from 2^23 on is whole already. There is no conversion to integers here or in codecs.h,
 * since qemu 7.2 crashes on RVV's truncating one. */
INLINE vfloat trunc_of(vfloat x) {
    vfloat size = abs_of(x), nearest = size + 0x1p23f - 0x1p23f;
    vfloat whole = choose(nearest > size, nearest - 1.0f, nearest);
    return choose(size < 0x1p23f, (vfloat)((vint)whole | ((vint)x & INT32_MIN)), x);
}

/* 0, 1, 2 and so on. */
INLINE vint lane_numbers(void) {
    static const int32_t numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                      22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    return load_int(numbers);
}

/* The highest power's coefficient comes first. */
INLINE vfloat polynomial(vfloat x, const float *coefficients, int count) {
    vfloat sum = splat(coefficients[0]);
    UNROLLED for (int i = 1; i < count; i++) {
        sum = multiply_add(sum, x, splat(coefficients[i]));
    }
    return sum;
}

/* Splits exp(x), for x within ±170, into 2^n times one plus the returned value. The low bits of
 * `exponent` are n + 127. */
INLINE vfloat split_exp(vfloat x, vint *exponent) {
    const vfloat rounder = splat(0x1.8p23f + 127); /* adding it rounds to an integer */
    vfloat shifted = multiply_add(x, splat(1.44269504f), rounder);
    *exponent = (vint)shifted;
    /* An x87 rounds a sum only to take its bits. */
    vfloat n = FLT_EVAL_METHOD ? to_float(*exponent - (vint)rounder) : shifted - rounder;
    /* ln 2 in two parts, the first short enough for an exact product. */
    vfloat r = multiply_add(n, splat(-1.42860677e-6f), multiply_add(n, splat(-0x1.62e4p-1f), x));
    static const float series[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f};
    return multiply_add(r * r, polynomial(r, series, 5), r);
}

INLINE vfloat power_of_two(vint exponent) {
    return (vfloat)shift_left(exponent, 23);
}

/* 0 below -87.7, and infinite above 88.4. */
INLINE vfloat exp_of(vfloat x) {
    vint exponent;
    vfloat excess = split_exp(limited(x, -88, 88.7f), &exponent);
    return (excess + 1.0f) * power_of_two(exponent);
}

/* Right up to overflow, and down through the subnormals. */
INLINE vfloat whole_exp_of(vfloat x) {
    vint exponent;
    vfloat excess = split_exp(limited(x, -110, 90), &exponent);
    vint half = (exponent - (vint)splat(0x1.8p23f + 127)) >> 1;
    return (excess + 1.0f) * power_of_two(exponent - half) * power_of_two(half + 127);
}

INLINE vfloat exp_less_one(vfloat x) {
    vint exponent;
    vfloat excess = split_exp(limited(x, -40, 40), &exponent), power = power_of_two(exponent);
    return multiply_add(power, excess, power - 1.0f);
}

INLINE vfloat tanh_of(vfloat x) {
    vfloat less_one = exp_less_one(x + x);
    return less_one / (less_one + 2.0f);
}

/* log(1 + exp(x)), from log(1 + u) = 2 atanh(u / (2 + u)). */
INLINE vfloat softplus_of(vfloat x) {
    static const float series[] = {2.0f / 13, 2.0f / 11, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2};
    vfloat u = exp_of(-abs_of(x)), s = u / (u + 2.0f);
    return multiply_add(s, polynomial(s * s, series, 7), larger(splat(0), x));
}

INLINE vfloat log_of(vfloat x) {
    const int32_t root_half = 0x3f3504f3;
    vint tiny = x < FLT_MIN, bits = (vint)choose(tiny, x * 0x1p24f, x) & INT32_MAX;
    vint exponent = (bits - root_half) >> 23;
    vfloat mantissa = (vfloat)(bits - shift_left(exponent, 23));
    vfloat s = (mantissa - 1.0f) / (mantissa + 1.0f); /* log(mantissa) = 2 atanh(s) */
    static const float series[] = {2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2};
    vfloat y = multiply_add(to_float(exponent - (tiny & 24)), splat(0.693147181f),
                            s * polynomial(s * s, series, 5));
    y = choose(x > 0, y, choose(x == 0, splat(-INFINITY), splat(NAN)));
    return choose(x == INFINITY, x, y);
}

/* The sine of x plus a number of quarter turns, for x within ±8192. */
INLINE vfloat sine_of(vfloat x, int quarters) {
    static const float sine[] = {1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6, 1};
    static const float cosine[] = {1.0f / 40320, -1.0f / 720, 1.0f / 24, -0.5f, 1};
    vint turned = nearest_int(x * 0.636619772f);
    vfloat n = to_float(turned); /* pi / 2 in three parts, two of them short enough to be exact */
    vfloat r = x - n * 1.5703125f - n * 4.837512969970703125e-4f - n * 7.54978995e-8f;
    turned = (vint)((vuint)turned + quarters);
    vfloat y =
        choose((turned & 1) == 0, r * polynomial(r * r, sine, 5), polynomial(r * r, cosine, 5));
    return (vfloat)((vint)y ^ shift_left(turned & 2, 30));
}

INLINE vfloat any_sine_of(vfloat x, int quarters, float (*exact)(float)) {
    vfloat y = sine_of(x, quarters);
    vint is_large = abs_of(x) > 8192;
    if (fold_lanes(choose(is_large, splat(1), splat(0)), larger_as_floats) > 0) {
        for (int lane = 0; lane < LANES; lane++) {
            y[lane] = is_large[lane] ? exact(x[lane]) : y[lane];
        }
    }
    return y;
}

INLINE vfloat sin_of(vfloat x) {
    return any_sine_of(x, 0, sinf);
}

INLINE vfloat cos_of(vfloat x) {
    return any_sine_of(x, 1, cosf);
}

/* x itself, but that -infinity times a factor of 0 is then 0. */
INLINE vfloat bounded_below(vfloat x) {
    return larger(splat(-FLT_MAX), x);
}

/* x * sigmoid(t), where t grows with x. */
INLINE vfloat gated(vfloat x, vfloat t) {
    return bounded_below(x) / (exp_of(-t) + 1.0f);
}

INLINE vfloat silu_of(vfloat x) {
    return gated(x, x);
}

INLINE vfloat gelu_of(vfloat x) {
    const float slope = 1.59576912f; /* 2 * sqrt(2 / pi) */
    return gated(x, x * multiply_add(x * x, splat(slope * 0.044715f), splat(slope)));
}

INLINE vfloat gelu_quick_of(vfloat x) {
    return gated(x, x * 1.702f);
}

/* erfc(z) / 2 = t * exp(p(t - 1/2) - z^2), with t = 1 / (1 + z / 2); p is a fit, good to 1.5e-7. */
INLINE vfloat gelu_erf_of(vfloat x) {
    static const float fit[] = {0.150574931f, -0.0303656627f, -0.264387008f, 0.108826091f,
                                0.279639174f, -0.157673589f,  -0.375078801f, 0.189366939f,
                                1.34528568f,  -1.36494125f};
    vfloat t = 1.0f / multiply_add(abs_of(x), splat(0.353553391f), splat(1));
    vfloat tail = t * exp_of(multiply_add(x * -0.5f, x, polynomial(t - 0.5f, fit, 10)));
    return bounded_below(x) * choose(x < 0, tail, 1.0f - tail);
}

#endif
