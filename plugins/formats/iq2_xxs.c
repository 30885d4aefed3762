/* iq2_xxs: 256 values in 66 bytes, as 8 groups of 4 codebook entries of 8 values.
 * value = scale * (2s + 1) / 8 * magnitude, negated where even_signs has a bit.
 *
 *                        31  28 27       21 20       14 13        7 6         0
 *     groups[g].word    |  s   |  signs 3  |  signs 2  |  signs 1  |  signs 0  | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/search.h"

static void decode_iq2_xxs(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq2_xxs *block = from; count > 0; block++, count -= 256) {
        for (int group = 0; group < 8; group++) {
            uint32_t word;
            memcpy(&word, block->groups[group].word, sizeof word);
            float scale = half_to_float(block->scale) * (float)(2 * (word >> 28) + 1) / 8;
            for (int e = 0; e < 4; e++, to += 8, word >>= 7) {
                uint64_t magnitudes = iq2_xxs_codebook[block->groups[group].indices[e]];
                expand_signed(to, scale, magnitudes, even_signs(word));
            }
        }
    }
}

static void store_iq2_xxs(void *to, const fit *chosen) {
    struct block_iq2_xxs *block = to;
    block->scale = chosen->unit;
    const uint8_t *codes = chosen->codes;
    for (int g = 0; g < 8; g++) {
        uint32_t word = (uint32_t)chosen->steps[g] << 28;
        for (int e = 0; e < 4; e++, codes += 8) {
            block->groups[g].indices[e] = (uint8_t)entry_index(&iq2_xxs_alphabet, codes);
            word |= (sign_bits(codes) & 127) << 7 * e;
        }
        memcpy(block->groups[g].word, &word, sizeof word);
    }
}

static const grid grid_iq2_xxs = {.block = 256,
                                  .group = 32,
                                  .block_bytes = sizeof(struct block_iq2_xxs),
                                  .low = -43,
                                  .high = 43,
                                  .alphabet = &iq2_xxs_alphabet,
                                  .scaling = ODD_STEPS,
                                  .steps = 16,
                                  .divisor = 8,
                                  .trials = 1,
                                  .tightest = 0.55f,
                                  .loosest = 1.05f,
                                  .store = store_iq2_xxs};

static void encode_iq2_xxs(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq2_xxs, to, from, count);
}

const format format_iq2_xxs = {decode_iq2_xxs, encode_iq2_xxs, &grid_iq2_xxs};
