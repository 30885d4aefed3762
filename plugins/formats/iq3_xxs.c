/* iq3_xxs: 256 values in 98 bytes, as 8 groups of 4 pairs of codebook entries of 4 values.
 * value = scale * (2s + 1) / 4 * magnitude, negated where even_signs has a bit for the pair.
 *
 *                  31  28 27       21 20       14 13        7 6         0
 *     words[g]    |  s   |  signs 3  |  signs 2  |  signs 1  |  signs 0  | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/search.h"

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

static void store_iq3_xxs(void *to, const fit *chosen) {
    struct block_iq3_xxs *block = to;
    block->scale = chosen->unit;
    const uint8_t *codes = chosen->codes;
    for (int g = 0; g < 8; g++) {
        uint32_t word = (uint32_t)chosen->steps[g] << 28;
        for (int pair = 0; pair < 4; pair++, codes += 8) {
            block->indices[g][pair][0] = (uint8_t)entry_index(&iq3_xxs_alphabet, codes);
            block->indices[g][pair][1] = (uint8_t)entry_index(&iq3_xxs_alphabet, codes + 4);
            word |= (sign_bits(codes) & 127) << 7 * pair;
        }
        memcpy(block->words[g], &word, sizeof word);
    }
}

static const grid grid_iq3_xxs = {.block = 256,
                                  .group = 32,
                                  .block_bytes = sizeof(struct block_iq3_xxs),
                                  .low = -62,
                                  .high = 62,
                                  .alphabet = &iq3_xxs_alphabet,
                                  .scaling = ODD_STEPS,
                                  .steps = 16,
                                  .divisor = 4,
                                  .trials = 2,
                                  .tightest = 0.75f,
                                  .loosest = 1.3f,
                                  .store = store_iq3_xxs};

static void encode_iq3_xxs(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq3_xxs, to, from, count);
}

const format format_iq3_xxs = {decode_iq3_xxs, encode_iq3_xxs, &grid_iq3_xxs};
