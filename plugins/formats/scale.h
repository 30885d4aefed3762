/* What the formats with one scale for a run of codes share. */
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

#endif
