/* iq2_s: 256 values in 82 bytes, as 16 groups of 2 codebook entries of 8 values. Entry e has the
 * index 256 * high + low[e].
 * value = scale * (2 * s[g] + 1) / 8 * magnitude, negated where signs[e] has a bit.
 *
 *                   7      6 5      4 3      2 1      0
 *     high[j]      | 4j + 3 | 4j + 2 | 4j + 1 |   4j   |
 *     groups[j]    |    s[2j + 1]    |      s[2j]      | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/search.h"

static void decode_iq2_s(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq2_s *block = from; count > 0; block++, count -= 256) {
        float unit = half_to_float(block->scale) / 8;
        for (int e = 0; e < 32; e++, to += 8) {
            int index = (block->high[e / 4] >> e % 4 * 2 & 3) << 8 | block->low[e];
            expand_signed(to, unit * odd_scale(block->groups, e / 2), iq2_s_codebook[index],
                          block->signs[e]);
        }
    }
}

static void store_iq2_s(void *to, const fit *chosen) {
    struct block_iq2_s *block = to;
    block->scale = chosen->unit;
    memset(block->high, 0, sizeof block->high);
    for (size_t e = 0; e < 32; e++) {
        int index = entry_index(&iq2_s_alphabet, chosen->codes + 8 * e);
        block->low[e] = (uint8_t)index;
        block->high[e / 4] |= (uint8_t)(index >> 8 << e % 4 * 2);
        block->signs[e] = (uint8_t)sign_bits(chosen->codes + 8 * e);
    }
    write_plane(block->groups, chosen->steps, (struct plane){.count = 16, .width = 4, .span = 1});
}

static const grid grid_iq2_s = {.block = 256,
                                .group = 16,
                                .block_bytes = sizeof(struct block_iq2_s),
                                .low = -43,
                                .high = 43,
                                .alphabet = &iq2_s_alphabet,
                                .scaling = ODD_STEPS,
                                .steps = 16,
                                .divisor = 8,
                                .trials = 2,
                                .tightest = 0.65f,
                                .loosest = 1.25f,
                                .store = store_iq2_s};

static void encode_iq2_s(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq2_s, to, from, count);
}

const format format_iq2_s = {decode_iq2_s, encode_iq2_s, &grid_iq2_s};
