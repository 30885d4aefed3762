/* What the formats with one scale for a run of codes share. Values to encode are finite. */
#ifndef FORMATS_SCALE_H
#define FORMATS_SCALE_H

#include "formats/half.h"

#include <math.h>

static inline void scale_bytes(float *restrict to, float scale, const int8_t *codes, int count) {
    for (int i = 0; i < count; i++) {
        to[i] = scale * (float)codes[i];
    }
}

/* value = scale * (code - zero) */
static inline void scale_codes(float *restrict to, float scale, const uint8_t *codes, int zero,
                               int count) {
    for (int i = 0; i < count; i++) {
        to[i] = scale * (float)(codes[i] - zero);
    }
}

/* The low nibbles of `span` bytes, then the high ones, as indices into 16 `levels`. */
static inline void scale_nibbles(float *restrict to, float scale, const int8_t *levels,
                                 const uint8_t *bytes, int span) {
    for (int i = 0; i < span; i++) {
        to[i] = scale * (float)levels[bytes[i] & 15];
        to[i + span] = scale * (float)levels[bytes[i] >> 4];
    }
}

/* The first value of the largest magnitude, with its sign. */
static inline float extreme_value(const float *values, int count) {
    float extreme = 0;
    for (int i = 0; i < count; i++) {
        extreme = fabsf(values[i]) > fabsf(extreme) ? values[i] : extreme;
    }
    return extreme;
}

static inline float clamp_float(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

/* 0 for a value so small that its reciprocal could overflow a product. */
static inline float reciprocal(float value) {
    return fabsf(value) > 0x1p-80f ? 1 / value : 0;
}

/* Stores `scale` as a finite f16 and returns the factor that turns values into codes. The factor is
 * 0 where the scale rounds to 0; where the scale saturates, codes overshoot and must be clamped. */
static inline float store_scale(uint16_t *to, float scale) {
    scale = clamp_float(scale, -HALF_MAX, HALF_MAX);
    *to = float_to_half(scale);
    return *to & 0x7fff ? 1 / scale : 0;
}

/* The code from 0 to 2 * zero - 1 that is nearest to zero + steps; ties go up. */
static inline uint8_t offset_code(float steps, float zero) {
    return (uint8_t)clamp_float(steps + (zero + 0.5f), 0, 2 * zero - 1);
}

/* Codes of -127 to 127 for values times `factor`, with ties away from zero. Never -128, so a kernel
 * may negate any code that was made here. Returns their sum. */
static inline int byte_codes(int8_t *restrict codes, const float *restrict values, int count,
                             float factor) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        double steps = clamp_float(values[i] * factor, -127, 127);
        codes[i] = (int8_t)(steps + copysign(0.5, steps));
        sum += codes[i];
    }
    return sum;
}

/* Spreads codes of 0 to `top` from the least of 32 values to the greatest, for
 * value = scale * code + minimum. Both are stored as finite f16. */
static inline void range_codes(uint8_t *restrict codes, uint16_t *scale, uint16_t *minimum,
                               const float *restrict values, float top) {
    float least = values[0], greatest = values[0];
    for (int i = 1; i < 32; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    least = clamp_float(least, -HALF_MAX, HALF_MAX);
    *minimum = float_to_half(least);
    float step = (greatest - least) / top;
    if (step > 0 && step < 0x1p-22f) { /* f16 is so coarse here that codes must follow it */
        step = ceilf(step * 0x1p24f) * 0x1p-24f;
        least = half_to_float(*minimum);
    }
    float factor = store_scale(scale, step);
    for (int i = 0; i < 32; i++) {
        codes[i] = (uint8_t)clamp_float((values[i] - least) * factor + 0.5f, 0, top);
    }
}

#endif
