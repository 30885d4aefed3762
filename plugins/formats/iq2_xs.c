/* iq2_xs: 256 values in 74 bytes, as 16 groups of 2 codebook entries of 8 values.
 * value = scale * (2 * s[g] + 1) / 8 * magnitude, negated where even_signs has a bit.
 *
 *                    15      9 8        0                    7        4 3      0
 *     entries[e]    |  signs  |  index   |     groups[j]    | s[2j + 1] | s[2j] | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/search.h"

static void decode_iq2_xs(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq2_xs *block = from; count > 0; block++, count -= 256) {
        float unit = half_to_float(block->scale) / 8;
        for (int e = 0; e < 32; e++, to += 8) {
            uint32_t entry = block->entries[e];
            expand_signed(to, unit * odd_scale(block->groups, e / 2), iq2_xs_codebook[entry & 511],
                          even_signs(entry >> 9));
        }
    }
}

static void store_iq2_xs(void *to, const fit *chosen) {
    struct block_iq2_xs *block = to;
    block->scale = chosen->unit;
    for (size_t e = 0; e < 32; e++) {
        const uint8_t *codes = chosen->codes + 8 * e;
        block->entries[e] =
            (uint16_t)(sign_bits(codes) << 9 | (uint32_t)entry_index(&iq2_xs_alphabet, codes));
    }
    write_plane(block->groups, chosen->steps, (struct plane){.count = 16, .width = 4, .span = 1});
}

static const grid grid_iq2_xs = {.block = 256,
                                 .group = 16,
                                 .block_bytes = sizeof(struct block_iq2_xs),
                                 .low = -43,
                                 .high = 43,
                                 .alphabet = &iq2_xs_alphabet,
                                 .scaling = ODD_STEPS,
                                 .steps = 16,
                                 .divisor = 8,
                                 .trials = 2,
                                 .tightest = 0.65f,
                                 .loosest = 1.25f,
                                 .store = store_iq2_xs};

static void encode_iq2_xs(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq2_xs, to, from, count);
}

const format format_iq2_xs = {decode_iq2_xs, encode_iq2_xs, &grid_iq2_xs};
