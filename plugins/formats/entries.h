/* Turns the codebook entries of the 1 to 3-bit formats into 8 values. */
#ifndef FORMATS_ENTRIES_H
#define FORMATS_ENTRIES_H

#include "formats/codebooks.h"

/* The low 7 bits of `stored`, and an eighth that makes the number of set bits even. */
static inline uint32_t even_signs(uint32_t stored) {
    stored &= 127;
    return stored | (uint32_t)__builtin_parity(stored) << 7;
}

/* 2s + 1, where s is the nibble of `group`; even groups have the low nibbles. */
static inline float odd_scale(const uint8_t *nibbles, int group) {
    return (float)(2 * (nibbles[group / 2] >> group % 2 * 4 & 15) + 1);
}

/* Value i is `scale` times byte i of `magnitudes`, negated if bit i of `signs` is set. */
static inline void expand_signed(float *to, float scale, uint64_t magnitudes, uint32_t signs) {
    for (int i = 0; i < 8; i++) {
        int magnitude = (int)(magnitudes >> 8 * i & 255);
        to[i] = scale * (float)(magnitude * (1 - 2 * (int)(signs >> i & 1)));
    }
}

/* Value i is `scale` times the sum of byte i of iq1_codebook[index] and 1/8, or -1/8 if `down`. */
static inline void expand_shifted(float *to, float scale, int index, int down) {
    uint64_t entry = iq1_codebook[index];
    float shift = down ? -0.125f : 0.125f;
    for (int i = 0; i < 8; i++) {
        to[i] = scale * ((float)(int8_t)(entry >> 8 * i) + shift);
    }
}

#endif
