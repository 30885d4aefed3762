/* What the encoders of scaled blocks share. Values are finite. */
#ifndef FORMATS_SCALE_H
#define FORMATS_SCALE_H

#include "formats/half.h"

#include <math.h>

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

#endif
