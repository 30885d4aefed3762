/* iq3_xxs: 256 values in 98 bytes, as 8 groups of 4 pairs of codebook entries of 4 values.
 * value = scale * (2s + 1) / 4 * magnitude, negated where even_signs has a bit for the pair.
 *
 *                  31  28 27       21 20       14 13        7 6         0
 *     words[g]    |  s   |  signs 3  |  signs 2  |  signs 1  |  signs 0  | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"

static void decode_iq3_xxs(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq3_xxs *block = from; count > 0; block++, count -= 256) {
        for (int group = 0; group < 8; group++) {
            uint32_t word;
            memcpy(&word, block->words[group], sizeof word);
            float scale = half_to_float(block->scale) * (float)(2 * (word >> 28) + 1) / 4;
            for (int pair = 0; pair < 4; pair++, to += 8, word >>= 7) {
                uint64_t first = iq3_xxs_codebook[block->indices[group][pair][0]];
                uint64_t second = iq3_xxs_codebook[block->indices[group][pair][1]];
                expand_signed(to, scale, second << 32 | first, even_signs(word));
            }
        }
    }
}

const format format_iq3_xxs = {decode_iq3_xxs, NULL};
