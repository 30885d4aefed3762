/* A part of a recurrence's state, for one token. */
#ifndef CPU_VECTOR_RECURRENCE_KERNELS_H
#define CPU_VECTOR_RECURRENCE_KERNELS_H

#include "functions.h"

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

/* log(1 + exp(x)), from log(1 + u) = 2 atanh(u / (2 + u)). */
INLINE vfloat softplus_of(vfloat x) {
    static const float series[] = {2.0f / 13, 2.0f / 11, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2};
    vfloat u = exp_of(-abs_of(x)), s = u / (u + 2.0f);
    return multiply_add(s, polynomial(s * s, series, 7), larger(splat(0), x));
}

static void scan_lanes(const cpu_scan_block *block) {
    for (int64_t lane = 0; lane < CPU_SCAN_HEADS; lane += LANES) {
        vfloat step = softplus_of(load(block->dt + lane)), x = step * load(block->x + lane);
        vfloat sum = splat(0);
        for (int64_t i = 0, at = lane; i < block->size; i++, at += CPU_SCAN_HEADS) {
            vfloat decay = exp_of(step * load(block->a + at));
            vfloat next = multiply_add(load(block->state + at), decay, x * block->b[i]);
            store(block->state + at, next);
            sum = multiply_add(next, splat(block->c[i]), sum);
        }
        store(block->x + lane, sum);
    }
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
    kernels->scan_lanes = scan_lanes;
    kernels->mix_row = mix_row;
}

#endif
