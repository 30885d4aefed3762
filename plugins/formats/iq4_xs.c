/* iq4_xs: 256 values in 136 bytes, as 8 groups of 32. Group g has a 6-bit scale s[g].
 * value = scale * (s[g] - 32) * iq4_values[code].
 *
 *     groups_high        one 16-bit word, whose bits 2g and 2g + 1 are s[g] >> 4
 *                         7               4 3               0
 *     groups_low[j]      |     2j + 1      |       2j        |    s & 15
 *     codes[16g + i]     |     i + 16      |        i        |    counting from value 32g */
#include "formats/codebooks.h"
#include "formats/fit.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"

static const struct plane code_plane = {.count = 256, .width = 4, .span = 16};
static const struct plane groups_low_plane = {.count = 8, .width = 4, .span = 1};

static void decode_iq4_xs(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq4_xs *block = from; count > 0; block++, count -= 256) {
        uint8_t groups[8] = {0};
        read_plane(groups, block->groups_low, groups_low_plane);
        for (size_t group = 0; group < 8; group++, to += 32) {
            int s = (block->groups_high >> 2 * group & 3) << 4 | groups[group];
            float scale = half_to_float(block->scale) * (float)(s - 32);
            scale_nibbles(to, scale, iq4_values, &block->codes[16 * group], 16);
        }
    }
}

static void store_fit(struct block_iq4_xs *block, const struct fit *fit) {
    block->scale = fit->scale;
    block->groups_high = 0;
    for (int group = 0; group < 8; group++) {
        block->groups_high |= (uint16_t)((fit->scales[group] >> 4 & 3) << 2 * group);
    }
    write_plane(block->groups_low, fit->scales, groups_low_plane);
    write_plane(block->codes, fit->codes, code_plane);
}

static void encode_iq4_xs(void *restrict to, const float *restrict from, int64_t count) {
    const struct fit_rules rules = {.ladder = iq4_ladder(),
                                    .group_length = 32,
                                    .scale_bits = 6,
                                    .tightest = 0.91f,
                                    .loosest = 1.12f};
    for (struct block_iq4_xs *block = to; count > 0; block++, from += 256, count -= 256) {
        struct fit fit;
        fit_signed(&fit, &rules, from);
        store_fit(block, &fit);
    }
}

const format format_iq4_xs = {decode_iq4_xs, encode_iq4_xs};
