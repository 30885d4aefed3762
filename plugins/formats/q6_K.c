/* q6_K: 256 values in 210 bytes, as 16 groups of 16.
 * value = scale * groups[g] * (16 * high + low - 32).
 *
 * Half h of the block is values 128h to 128h + 127. Counting from its start:
 *
 *                    7      6 5      4 3      2 1      0
 *     low[h][i]     |     i + 64      |        i        |
 *     high[h][i]    | i + 96 | i + 64 | i + 32 |   i    | */
#include "formats/half.h"
#include "formats/list.h"

struct block {
    uint8_t low[2][64];
    uint8_t high[2][32];
    int8_t groups[16];
    uint16_t scale; /* f16 */
};

static void decode_q6_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, count -= 256) {
        for (int group = 0; group < 16; group++, to += 16) {
            float scale = half_to_float(block->scale) * (float)block->groups[group];
            int start = group % 8 * 16;
            const uint8_t *low = &block->low[group / 8][start % 64];
            const uint8_t *high = &block->high[group / 8][start % 32];
            for (int i = 0; i < 16; i++) {
                int code = (high[i] >> start / 32 * 2 & 3) << 4 | (low[i] >> start / 64 * 4 & 15);
                to[i] = scale * (float)(code - 32);
            }
        }
    }
}

const format format_q6_K = {decode_q6_K, NULL};
