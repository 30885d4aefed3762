/* iq1_m: 256 values in 56 bytes, as 16 groups of 2 codebook entries of 8 values. Entry e has the
 * index 256 * high + low[e]. The f16 scale is spread over four nibbles, lowest first.
 * value = scale * (2 * s[g] + 1) * (element + 1/8), or - 1/8 if the entry's `down` is set.
 *
 *                     7    6    4    3    2    0
 *     nibbles[g]   | down | high | down | high |    of entries 2g + 1 and 2g
 *
 *                   15    12 11        9 8         6 5         3 2      0
 *     words[j]     | scale  | s[4j + 3] | s[4j + 2] | s[4j + 1] | s[4j] | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/search.h"

static float block_scale(const struct block_iq1_m *block) {
    int half = 0;
    for (int j = 0; j < 4; j++) {
        half |= block->words[j] >> 12 << 4 * j;
    }
    return half_to_float((uint16_t)half);
}

static void decode_iq1_m(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq1_m *block = from; count > 0; block++, count -= 256) {
        float unit = block_scale(block);
        for (int e = 0; e < 32; e++, to += 8) {
            int group = e / 2, nibble = block->nibbles[group] >> e % 2 * 4;
            int s = block->words[group / 4] >> group % 4 * 3 & 7;
            expand_shifted(to, unit * (float)(2 * s + 1), (nibble & 7) << 8 | block->low[e],
                           nibble & 8);
        }
    }
}

static void store_iq1_m(void *to, const fit *chosen) {
    struct block_iq1_m *block = to;
    memset(block, 0, sizeof *block);
    for (size_t e = 0; e < 32; e++) {
        const uint8_t *codes = chosen->codes + 8 * e;
        int index = entry_index(&iq1_m_alphabet, codes);
        block->low[e] = (uint8_t)index;
        block->nibbles[e / 2] |= (uint8_t)(((*codes & CODE_DOWN) | index >> 8) << e % 2 * 4);
    }
    for (int g = 0; g < 16; g++) {
        int nibble = chosen->unit >> g / 4 * 4 & 15;
        block->words[g / 4] |= (uint16_t)(nibble << 12 | chosen->steps[g] << g % 4 * 3);
    }
}

static const grid grid_iq1_m = {.block = 256,
                                .group = 16,
                                .block_bytes = sizeof(struct block_iq1_m),
                                .low = -9,
                                .high = 9,
                                .alphabet = &iq1_m_alphabet,
                                .scaling = ODD_STEPS,
                                .steps = 8,
                                .divisor = 8,
                                .trials = 1,
                                .tightest = 0.55f,
                                .loosest = 1.05f,
                                .store = store_iq1_m};

static void encode_iq1_m(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq1_m, to, from, count);
}

const format format_iq1_m = {decode_iq1_m, encode_iq1_m, &grid_iq1_m};
