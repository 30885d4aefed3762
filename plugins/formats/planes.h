/* Bit planes: the way that most formats spread their codes over bytes. */
#ifndef FORMATS_PLANES_H
#define FORMATS_PLANES_H

#include <stdint.h>
#include <string.h>

/* A plane holds `width` bits of each of `count` codes, from bit `position` up. The first `span`
 * codes take the lowest bits of `span` bytes, the next `span` codes the bits above those, and so on
 * until those bytes are full and the next `span` bytes begin. For a width of 2 and a span of 32:
 *
 *                       7       6 5       4 3       2 1       0
 *     bytes[i]         | i + 96  | i + 64  | i + 32  |    i    |
 *     bytes[i + 32]    | i + 224 | i + 192 | i + 160 | i + 128 | */
struct plane {
    int count, width, span, position;
};

/* Sets the plane's bits in `codes`, where they must be clear. */
static inline void read_plane(uint8_t *restrict codes, const uint8_t *restrict bytes,
                              struct plane plane) {
    int mask = (1 << plane.width) - 1;
    for (int done = 0; done < plane.count; bytes += plane.span) {
        for (int shift = 0; shift < 8; shift += plane.width, done += plane.span) {
            for (int i = 0; i < plane.span; i++) {
                codes[done + i] |= (uint8_t)((bytes[i] >> shift & mask) << plane.position);
            }
        }
    }
}

static inline __attribute__((always_inline)) void
write_plane(uint8_t *restrict bytes, const uint8_t *restrict codes, struct plane plane) {
    int mask = (1 << plane.width) - 1, depth = 8 / plane.width;
    for (int done = 0; done < plane.count; bytes += plane.span, done += depth * plane.span) {
        for (int i = 0; i < plane.span; i++) {
            uint8_t byte = 0;
#pragma GCC unroll 8
            for (int k = 0; k < depth; k++) {
                byte |= (uint8_t)((codes[done + k * plane.span + i] >> plane.position & mask)
                                  << k * plane.width);
            }
            bytes[i] = byte;
        }
    }
}

/* Bit i of a 32-bit word is bit 4 of codes[i]. A product gathers each four. */
static inline void write_fifth_bits(uint8_t *restrict bytes, const uint8_t *restrict codes) {
    uint32_t word = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 32; i += 4) {
        uint32_t four =
            codes[i] | codes[i + 1] << 8 | codes[i + 2] << 16 | (uint32_t)codes[i + 3] << 24;
        word |= (four & 0x10101010) * 0x01020408 >> 28 << i;
    }
    memcpy(bytes, &word, sizeof word);
}

#endif
