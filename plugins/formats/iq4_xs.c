/* iq4_xs: 256 values in 136 bytes, as 8 groups of 32. Group g has a 6-bit scale s[g].
 * value = scale * (s[g] - 32) * iq4_values[code].
 *
 *     groups_high        one 16-bit word, whose bits 2g and 2g + 1 are s[g] >> 4
 *                         7               4 3               0
 *     groups_low[j]      |     2j + 1      |       2j        |    s & 15
 *     codes[16g + i]     |     i + 16      |        i        |    counting from value 32g */
#include "formats/codebooks.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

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

static void store_iq4_xs(void *to, const fit *chosen) {
    struct block_iq4_xs *block = to;
    block->scale = chosen->unit;
    block->groups_high = 0;
    for (int g = 0; g < 8; g++) {
        block->groups_high |= (uint16_t)(chosen->steps[g] >> 4 << 2 * g);
    }
    write_plane(block->groups_low, chosen->steps, groups_low_plane);
    write_plane(block->codes, chosen->codes, code_plane);
}

static const grid grid_iq4_xs = {.block = 256,
                                 .group = 32,
                                 .block_bytes = sizeof(struct block_iq4_xs),
                                 .low = -127,
                                 .high = 113,
                                 .alphabet = &iq4_alphabet,
                                 .scaling = SIGNED_STEPS,
                                 .steps = 64,
                                 .trials = 6,
                                 .tightest = 0.895f,
                                 .loosest = 1.135f,
                                 .store = store_iq4_xs};

static void encode_iq4_xs(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq4_xs, to, from, count);
}

const format format_iq4_xs = {decode_iq4_xs, encode_iq4_xs, &grid_iq4_xs};
