/* iq3_s: 256 values in 110 bytes, as 8 groups of 8 codebook entries of 4 values. Entry e has the
 * index 256 * high + low[e]. value = scale * (2 * s[g] + 1) * magnitude, negated by its sign bit.
 *
 *     high[j]      bit b belongs to entry 8j + b
 *     signs[j]     bit b belongs to value 8j + b
 *                   7        4 3      0
 *     groups[j]    | s[2j + 1] | s[2j] | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"

static uint64_t entry(const struct block_iq3_s *block, int e) {
    return iq3_s_codebook[(block->high[e / 8] >> e % 8 & 1) << 8 | block->low[e]];
}

static void decode_iq3_s(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq3_s *block = from; count > 0; block++, count -= 256) {
        float unit = half_to_float(block->scale);
        for (int e = 0; e < 64; e += 2, to += 8) {
            expand_signed(to, unit * odd_scale(block->groups, e / 8),
                          entry(block, e + 1) << 32 | entry(block, e), block->signs[e / 2]);
        }
    }
}

const format format_iq3_s = {decode_iq3_s, NULL};
