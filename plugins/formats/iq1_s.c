/* iq1_s: 256 values in 50 bytes, as 8 groups of 4 codebook entries of 8 values. An entry has the
 * index 256 * high + low. value = scale * (2s + 1) * (element + 1/8), or - 1/8 if `down` is set.
 *
 *                     15   14  12 11     9 8      6 5      3 2      0
 *     groups[g]    | down |  s   | high 3 | high 2 | high 1 | high 0 | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/search.h"

static void decode_iq1_s(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq1_s *block = from; count > 0; block++, count -= 256) {
        for (int group = 0; group < 8; group++) {
            int word = block->groups[group];
            float scale = half_to_float(block->scale) * (float)(2 * (word >> 12 & 7) + 1);
            for (int e = 0; e < 4; e++, to += 8) {
                int index = (word >> 3 * e & 7) << 8 | block->low[group][e];
                expand_shifted(to, scale, index, word >> 15);
            }
        }
    }
}

static void store_iq1_s(void *to, const fit *chosen) {
    struct block_iq1_s *block = to;
    block->scale = chosen->unit;
    const uint8_t *codes = chosen->codes;
    for (int g = 0; g < 8; g++) {
        int word = *codes / CODE_DOWN << 15 | chosen->steps[g] << 12;
        for (int e = 0; e < 4; e++, codes += 8) {
            int index = entry_index(&iq1_s_alphabet, codes);
            block->low[g][e] = (uint8_t)index;
            word |= index >> 8 << 3 * e;
        }
        block->groups[g] = (uint16_t)word;
    }
}

static const grid grid_iq1_s = {.block = 256,
                                .group = 32,
                                .block_bytes = sizeof(struct block_iq1_s),
                                .low = -9,
                                .high = 9,
                                .alphabet = &iq1_s_alphabet,
                                .scaling = ODD_STEPS,
                                .steps = 8,
                                .divisor = 8,
                                .trials = 1,
                                .tightest = 0.4f,
                                .loosest = 0.9f,
                                .store = store_iq1_s};

static void encode_iq1_s(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq1_s, to, from, count);
}

const format format_iq1_s = {decode_iq1_s, encode_iq1_s, &grid_iq1_s};
