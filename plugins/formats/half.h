/* The 16-bit floats. Narrowing rounds to nearest even, and a NaN stays a NaN.
 *
 *     f16    s eeeee mmmmmmmmmm    (1 + m / 2^10) * 2^(e - 15), or m * 2^-24 when e is 0
 *     bf16   s eeeeeeee mmmmmmm    the upper half of an f32 */
#ifndef FORMATS_HALF_H
#define FORMATS_HALF_H

#include <stdint.h>
#include <string.h>

#define HALF_MAX 65504.0f

static inline uint32_t float_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float bits_to_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* bits / 2^shift, to nearest even. */
static inline uint32_t shift_rounding(uint32_t bits, uint32_t shift) {
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static inline float half_to_float(uint16_t half) {
    uint32_t magnitude = half & 0x7fffu;
    uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    uint32_t bits = magnitude < 0x400 ? float_to_bits((float)magnitude * 0x1p-24f)
                                      : (magnitude << 13) + (rebias << 23);
    return bits_to_float((half & 0x8000u) << 16 | bits);
}

static inline uint16_t float_to_half(float value) {
    uint32_t magnitude = float_to_bits(value) & 0x7fffffff;
    uint32_t exponent = magnitude >> 23;
    uint32_t half = 0;
    if (magnitude > 0x7f800000) {
        half = 0x7e00 | (magnitude >> 13 & 0x3ff);
    } else if (exponent >= 127 + 16) {
        half = 0x7c00;
    } else if (exponent >= 127 - 14) { /* a carry moves into the exponent, up to infinity */
        half = shift_rounding(magnitude - ((127u - 15) << 23), 13);
    } else if (exponent >= 127 - 25) {
        half = shift_rounding(0x800000 | (magnitude & 0x7fffff), 126 - exponent);
    }
    return (uint16_t)((float_to_bits(value) >> 16 & 0x8000) | half);
}

static inline float bfloat_to_float(uint16_t bfloat) {
    return bits_to_float((uint32_t)bfloat << 16);
}

static inline uint16_t float_to_bfloat(float value) {
    uint32_t bits = float_to_bits(value);
    int is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)(is_nan ? bits >> 16 | 0x40 : shift_rounding(bits, 16));
}

#endif
