/* The first 16 bytes of a q4_K or q5_K block, whose 256 values are 8 groups of 32. Group g has a
 * 6-bit scale s[g] and a 6-bit minimum m[g]. value = scale * s[g] * code - minimum * m[g].
 *
 *                            7            6 5           4 3                  0
 *     groups[g], g < 4      | s[g + 4] >> 4 |               s[g]              |
 *     groups[g + 4]         | m[g + 4] >> 4 |               m[g]              |
 *     groups[g + 8]         |        m[g + 4] & 15        |   s[g + 4] & 15   | */
#ifndef FORMATS_K_HEADER_H
#define FORMATS_K_HEADER_H

#include "formats/blocks.h"
#include "formats/grid.h"
#include "formats/half.h"

/* s[group] if `field` is 0, and m[group] if it is 1. */
static inline float k_group_field(const struct k_header *header, int group, int field) {
    int first = header->groups[4 * field + group % 4];
    int nibble = header->groups[8 + group % 4] >> 4 * field & 15;
    return (float)(group < 4 ? first & 63 : (first >> 6) << 4 | nibble);
}

static inline void k_decode(float *restrict to, const struct k_header *header,
                            const uint8_t *restrict codes) {
    for (int group = 0; group < 8; group++, to += 32, codes += 32) {
        float scale = half_to_float(header->scale) * k_group_field(header, group, 0);
        float minimum = half_to_float(header->minimum) * k_group_field(header, group, 1);
        for (int i = 0; i < 32; i++) {
            to[i] = scale * (float)codes[i] - minimum;
        }
    }
}

static inline void k_store(struct k_header *header, const fit *chosen) {
    header->scale = chosen->unit;
    header->minimum = chosen->drop;
    for (int g = 0; g < 4; g++) {
        int scale = chosen->steps[g + 4], minimum = chosen->depths[g + 4];
        header->groups[g] = (uint8_t)(scale >> 4 << 6 | chosen->steps[g]);
        header->groups[g + 4] = (uint8_t)(minimum >> 4 << 6 | chosen->depths[g]);
        header->groups[g + 8] = (uint8_t)(minimum << 4 | (scale & 15));
    }
}

#endif
