/* The encoders' vectors. The including file defines SEARCH_LANES. */
#ifndef FORMATS_SEARCH_LANES_H
#define FORMATS_SEARCH_LANES_H

#include <stdint.h>

/* Portable C has no short form for a vector's minimum. */
#if SEARCH_LANES == 8
#include <immintrin.h>
#define SEARCH_LESSER _mm256_min_ps
#define SEARCH_GREATER _mm256_max_ps
#elif defined(__SSE__)
#include <xmmintrin.h>
#define SEARCH_LESSER _mm_min_ps
#define SEARCH_GREATER _mm_max_ps
#endif

#define LANE_INLINE static inline __attribute__((always_inline))

/* For short loops. Clang unrolls them unasked, and warns where it is asked and cannot. */
#ifdef __clang__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 9")
#endif

typedef float lanes __attribute__((vector_size(4 * SEARCH_LANES)));
typedef int32_t int_lanes __attribute__((vector_size(4 * SEARCH_LANES)));

LANE_INLINE lanes each(float value) {
    return value - (lanes){0};
}

LANE_INLINE lanes pick(int_lanes mask, lanes yes, lanes no) {
    return (lanes)((mask & (int_lanes)yes) | (~mask & (int_lanes)no));
}

/* These two give `b` if either is a NaN. */
LANE_INLINE lanes lesser(lanes a, lanes b) {
#ifdef SEARCH_LESSER
    return SEARCH_LESSER(a, b);
#else
    return pick(a < b, a, b);
#endif
}

LANE_INLINE lanes greater(lanes a, lanes b) {
#ifdef SEARCH_GREATER
    return SEARCH_GREATER(a, b);
#else
    return pick(a > b, a, b);
#endif
}

LANE_INLINE lanes looked_up(const float *table, int_lanes places) {
    lanes found = {0};
    UNROLLED
    for (int lane = 0; lane < SEARCH_LANES; lane++) {
        found[lane] = table[places[lane]];
    }
    return found;
}

/* A NaN becomes `high`. */
LANE_INLINE lanes clamped(lanes x, float low, float high) {
    return greater(lesser(x, each(high)), each(low));
}

LANE_INLINE lanes magnitude(lanes x) {
    return (lanes)((int_lanes)x & INT32_MAX);
}

/* x, negated where `sign` is negative. */
LANE_INLINE lanes signed_by(lanes x, lanes sign) {
    return (lanes)((int_lanes)x ^ ((int_lanes)sign & INT32_MIN));
}

LANE_INLINE int_lanes to_whole(lanes x) {
    return __builtin_convertvector(x, int_lanes);
}

LANE_INLINE lanes to_real(int_lanes x) {
    return __builtin_convertvector(x, lanes);
}

/* The nearest integer from `low` to `high`; ties go up. */
LANE_INLINE lanes rounded(lanes x, float low, float high) {
    return to_real(to_whole(clamped(x + (0.5f - low), 0, high - low))) + low;
}

/* 0 for a value so small that its reciprocal could overflow a product. */
LANE_INLINE lanes inverse(lanes x) {
    return pick(magnitude(x) > 0x1p-80f, 1 / x, each(0));
}

/* The nearest finite f16. Adding a power of two pushes out the bits that it lacks. */
LANE_INLINE lanes as_half(lanes x) {
    lanes size = lesser(magnitude(x), each(65504));
    lanes power = (lanes)((int_lanes)greater(size, each(0x1p-14f)) & 0x7f800000) * 0x1p13f;
    return signed_by((size + power) - power, x);
}

#endif
