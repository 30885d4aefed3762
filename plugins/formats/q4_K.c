/* q4_K: 256 values in 144 bytes, as 8 groups of 32. Group g has a 6-bit scale s[g] and a 6-bit
 * minimum m[g]. value = scale * s[g] * code - minimum * m[g].
 *
 *                            7            6 5           4 3                  0
 *     groups[g], g < 4      | s[g + 4] >> 4 |               s[g]              |
 *     groups[g + 4]         | m[g + 4] >> 4 |               m[g]              |
 *     groups[g + 8]         |        m[g + 4] & 15        |   s[g + 4] & 15   |
 *     codes[p][i]           |   value i of group 2p + 1   |    of group 2p    | */
#include "formats/half.h"
#include "formats/list.h"

struct block {
    uint16_t scale;   /* f16 */
    uint16_t minimum; /* f16 */
    uint8_t groups[12];
    uint8_t codes[4][32];
};

/* s[group] if `field` is 0, and m[group] if it is 1. */
static float group_field(const struct block *block, int group, int field) {
    int first = block->groups[4 * field + group % 4];
    int nibble = block->groups[8 + group % 4] >> 4 * field & 15;
    return (float)(group < 4 ? first & 63 : (first >> 6) << 4 | nibble);
}

static void decode_q4_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, count -= 256) {
        for (int group = 0; group < 8; group++, to += 32) {
            float scale = half_to_float(block->scale) * group_field(block, group, 0);
            float minimum = half_to_float(block->minimum) * group_field(block, group, 1);
            for (int i = 0; i < 32; i++) {
                int code = block->codes[group / 2][i] >> group % 2 * 4 & 15;
                to[i] = scale * (float)code - minimum;
            }
        }
    }
}

const format format_q4_K = {decode_q4_K, NULL};
