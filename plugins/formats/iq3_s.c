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
#include "formats/planes.h"
#include "formats/search.h"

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

static void store_iq3_s(void *to, const fit *chosen) {
    struct block_iq3_s *block = to;
    block->scale = chosen->unit;
    memset(block->high, 0, sizeof block->high);
    for (size_t e = 0; e < 64; e++) {
        int index = entry_index(&iq3_s_alphabet, chosen->codes + 4 * e);
        block->low[e] = (uint8_t)index;
        block->high[e / 8] |= (uint8_t)(index >> 8 << e % 8);
    }
    for (size_t j = 0; j < 32; j++) {
        block->signs[j] = (uint8_t)sign_bits(chosen->codes + 8 * j);
    }
    write_plane(block->groups, chosen->steps, (struct plane){.count = 8, .width = 4, .span = 1});
}

static const grid grid_iq3_s = {.block = 256,
                                .group = 32,
                                .block_bytes = sizeof(struct block_iq3_s),
                                .low = -15,
                                .high = 15,
                                .alphabet = &iq3_s_alphabet,
                                .scaling = ODD_STEPS,
                                .steps = 16,
                                .divisor = 1,
                                .trials = 2,
                                .tightest = 0.85f,
                                .loosest = 1.35f,
                                .store = store_iq3_s};

static void encode_iq3_s(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq3_s, to, from, count);
}

const format format_iq3_s = {decode_iq3_s, encode_iq3_s, &grid_iq3_s};
