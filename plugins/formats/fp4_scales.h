/* The one-byte scales of mxfp4 and nvfp4. Each function gives half the scale: the factor for
 * fp4_values, which are doubled. As in ggml, no byte stands for NaN. */
#ifndef FORMATS_FP4_SCALES_H
#define FORMATS_FP4_SCALES_H

#include "formats/half.h"

enum { LAST_E8M0 = 252 /* beyond it, the code for 6 decodes to infinity */, LAST_E4M3 = 126 };

/* E8M0: scale = 2^(byte - 127). */
static inline float mxfp4_factor(uint8_t byte) {
    return bits_to_float(byte < 2 ? 0x200000u << byte : (byte - 1u) << 23);
}

/* E4M3, as x eeee mmm: scale = (1 + m / 8) * 2^(e - 7), or m * 2^-9 when e is 0. The bit x is
 * ignored, and the byte 0x7f is 0. */
static inline float nvfp4_factor(uint8_t byte) {
    uint32_t bits = byte == 0x7f ? 0 : byte & 0x7fu;
    return bits < 8 ? (float)bits * 0x1p-10f : bits_to_float((bits << 20) + ((127u - 8) << 23));
}

#endif
