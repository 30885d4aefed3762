/* f8_e4m3: a value in a byte, with a bias of 7 and subnormals. It has no infinity: the largest
 * magnitude is 448, and the one code above it is NaN.
 *
 *        7    6        3 2        0
 *     | sign | exponent | fraction | */
#include "formats/list.h"
#include "formats/scale.h"

static void decode_f8_e4m3(float *restrict to, const void *restrict from, int64_t count) {
    const uint8_t *bytes = from;
    for (int64_t i = 0; i < count; i++) {
        int magnitude = bytes[i] & 0x7f;
        /* Its fields fit in those of an f16, whose bias is 8 more. */
        float value = half_to_float((uint16_t)((bytes[i] & 0x80) << 8 | magnitude << 7)) * 256;
        to[i] = magnitude == 0x7f ? NAN : value;
    }
}

/* To nearest even. */
static void encode_f8_e4m3(void *restrict to, const float *restrict from, int64_t count) {
    uint8_t *bytes = to;
    for (int64_t i = 0; i < count; i++) {
        float magnitude = clamp_float(fabsf(from[i]), 0, 448);
        uint32_t bits = float_to_bits(magnitude);
        uint32_t normal = ((bits + 0x7ffff + (bits >> 20 & 1)) >> 20) - ((127 - 7) << 3);
        uint32_t subnormal = float_to_bits(magnitude + 0x1p14f) & 0xf; /* its last place is 2^-9 */
        bytes[i] = (uint8_t)((float_to_bits(from[i]) >> 24 & 0x80) |
                             (magnitude < 0x1p-6f ? subnormal : normal));
    }
}

const format format_f8_e4m3 = {decode_f8_e4m3, encode_f8_e4m3, NULL};
