/* Kernels over consecutive f32. A value's result does not depend on its place in the call. */
#ifndef CPU_VECTOR_ROW_KERNELS_H
#define CPU_VECTOR_ROW_KERNELS_H

#include "functions.h"

/* The constants of a kernel, for its function of lanes. */
typedef struct constants {
    float shift, scale;
    vfloat (*of)(vfloat x);
    const void *more; /* where those are not enough */
} constants;

typedef vfloat lane_function(vfloat a, vfloat b, constants c);

INLINE void map(float *to, const float *a, const float *b, int64_t count, constants c,
                lane_function *function) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store(to + i, function(load(a + i), load(b + i), c));
    }
    if (i < count) {
        int64_t rest = count - i;
        store_part(to + i, function(load_part(a + i, rest, 0), load_part(b + i, rest, 0), c), rest);
    }
}

/* Runs `step` on an accumulator and each vector of x, which is padded with `neutral`. */
INLINE float reduce(const float *x, int64_t count, float start, float neutral, lane_function *step,
                    vint (*join)(vint, vint)) {
    enum { CHAINS = 4, STEP = CHAINS * LANES };
    constants c = {.shift = neutral};
    vfloat sums[CHAINS] = {splat(start), splat(start), splat(start), splat(start)};
    int64_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        UNROLLED for (int64_t k = 0; k < CHAINS; k++) {
            sums[k] = step(sums[k], load(x + i + k * LANES), c);
        }
    }
    for (; i + LANES <= count; i += LANES) {
        sums[0] = step(sums[0], load(x + i), c);
    }
    if (i < count) {
        sums[1] = step(sums[1], load_part(x + i, count - i, neutral), c);
    }
    vint all = join(join((vint)sums[0], (vint)sums[1]), join((vint)sums[2], (vint)sums[3]));
    return fold_lanes((vfloat)all, join);
}

INLINE vfloat add_lanes(vfloat a, vfloat b, UNUSED constants c) {
    return a + b;
}

INLINE vfloat rescale_lanes(vfloat x, UNUSED vfloat b, constants c) {
    return (x - c.shift) * c.scale;
}

INLINE vfloat add_scaled_lanes(vfloat sum, vfloat x, constants c) {
    return multiply_add(x, splat(c.scale), sum);
}

INLINE vfloat soft_cap_lanes(vfloat x, UNUSED vfloat b, constants c) {
    return tanh_of(x / c.scale) * c.scale;
}

INLINE vfloat exponentiate_lanes(vfloat x, UNUSED vfloat b, constants c) {
    return exp_of(x - c.shift);
}

INLINE vfloat add_square_lanes(vfloat sum, vfloat x, constants c) {
    return multiply_add(x - c.shift, x - c.shift, sum);
}

INLINE vfloat larger_lanes(vfloat peak, vfloat x, UNUSED constants c) {
    return larger(x, peak);
}

static void IN_TIER(row_rescale)(float *to, const float *x, float shift, float scale,
                                 int64_t count) {
    map(to, x, x, count, (constants){.shift = shift, scale}, rescale_lanes);
}

static void IN_TIER(row_add_scaled)(float *to, const float *x, float scale, int64_t count) {
    map(to, to, x, count, (constants){.scale = scale}, add_scaled_lanes);
}

static void IN_TIER(row_soft_cap)(float *x, float cap, int64_t count) {
    map(x, x, x, count, (constants){.scale = cap}, soft_cap_lanes);
}

static float IN_TIER(row_sum)(const float *x, int64_t count) {
    return reduce(x, count, 0, 0, add_lanes, add_as_floats);
}

static float IN_TIER(row_sum_squares)(const float *x, float shift, int64_t count) {
    return reduce(x, count, 0, shift, add_square_lanes, add_as_floats);
}

static float IN_TIER(row_peak)(const float *x, float floor, int64_t count) {
    return reduce(x, count, floor, floor, larger_lanes, larger_as_floats);
}

static float IN_TIER(row_exponentiate)(float *x, float shift, int64_t count) {
    map(x, x, x, count, (constants){.shift = shift}, exponentiate_lanes);
    return IN_TIER(row_sum)(x, count);
}

/* Rotates the pair of values i and j. */
INLINE void rotate_pair(float *to, const float *x, const float *cosines, const float *sines,
                        int64_t i, int64_t j) {
    float a = x[i], b = x[j];
    to[i] = a * cosines[i] + b * sines[i];
    to[j] = b * cosines[j] + a * sines[j];
}

static void IN_TIER(rotate_adjacent)(float *to, const float *x, const float *cosines,
                                     const float *sines, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vfloat own = load(x + i), partner = (vfloat)((vpair)own << 32 | (vpair)own >> 32);
        store(to + i, multiply_add(own, load(cosines + i), partner * load(sines + i)));
    }
    for (; i < count; i += 2) {
        rotate_pair(to, x, cosines, sines, i, i + 1);
    }
}

static void IN_TIER(rotate_halves)(float *to, const float *x, const float *cosines,
                                   const float *sines, int64_t count) {
    int64_t half = count / 2, i = 0;
    for (; i + LANES <= half; i += LANES) {
        vfloat a = load(x + i), b = load(x + half + i);
        vfloat cosine = load(cosines + i), sine = load(sines + half + i);
        store(to + i, multiply_add(a, cosine, -b * sine));
        store(to + half + i, multiply_add(b, cosine, a * sine));
    }
    for (; i < half; i++) {
        rotate_pair(to, x, cosines, sines, i, i + half);
    }
}

static void install_row_kernels(cpu_kernels *kernels) {
    kernels->rescale = IN_TIER(row_rescale);
    kernels->add_scaled = IN_TIER(row_add_scaled);
    kernels->soft_cap = IN_TIER(row_soft_cap);
    kernels->exponentiate = IN_TIER(row_exponentiate);
    kernels->sum = IN_TIER(row_sum);
    kernels->sum_squares = IN_TIER(row_sum_squares);
    kernels->peak = IN_TIER(row_peak);
    kernels->rotate[TENON_ROPE_ADJACENT] = IN_TIER(rotate_adjacent);
    kernels->rotate[TENON_ROPE_HALVES] = IN_TIER(rotate_halves);
}

#endif
