/* iq2_xs: 256 values in 74 bytes, as 16 groups of 2 codebook entries of 8 values.
 * value = scale * (2 * s[g] + 1) / 8 * magnitude, negated where even_signs has a bit.
 *
 *                    15      9 8        0                    7        4 3      0
 *     entries[e]    |  signs  |  index   |     groups[j]    | s[2j + 1] | s[2j] | */
#include "formats/entries.h"
#include "formats/half.h"
#include "formats/list.h"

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

const format format_iq2_xs = {decode_iq2_xs, NULL};
