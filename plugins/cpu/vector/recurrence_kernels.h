/* One row of a recurrence's state, for one token. */
#ifndef CPU_VECTOR_RECURRENCE_KERNELS_H
#define CPU_VECTOR_RECURRENCE_KERNELS_H

#include "primitives.h"

static float scan_row(float *state, const float *decay, const float *b, const float *c, float x,
                      int64_t count) {
    vfloat sum = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat next = multiply_add(load(state + i), load(decay + i), load(b + i) * x);
        store(state + i, next);
        sum = multiply_add(next, load(c + i), sum);
    }
    return fold_lanes(sum, add_as_floats);
}

static void mix_row(float *results, float *state, const float *v, float r, float k, float decay,
                    int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat old = load(state + i);
        store(results + i, multiply_add(old, splat(r), load(results + i)));
        store(state + i, multiply_add(old, splat(decay), load(v + i) * k));
    }
}

static void install_recurrences(cpu_kernels *kernels) {
    kernels->scan_row = scan_row;
    kernels->mix_row = mix_row;
}

#endif
