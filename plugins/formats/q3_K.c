/* q3_K: 256 values in 110 bytes, as 16 groups of 16. Group g has a 6-bit scale s[g].
 * value = scale * (s[g] - 32) * (4 * high + low - 4).
 *
 *                         7      6 5      4 3      2 1      0
 *     high[i]            bit b belongs to value i + 32b
 *     low[32h + i]       | i + 96 | i + 64 | i + 32 |   i    |    counting from value 128h
 *     groups_low[g]      |      g + 8      |        g        |    s & 15
 *     groups_high[g]     | g + 12 | g + 8  | g + 4  |   g    |    s >> 4 */
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static const struct plane low_plane = {.count = 256, .width = 2, .span = 32};
static const struct plane high_plane = {.count = 256, .width = 1, .span = 32, .position = 2};
static const struct plane groups_low_plane = {.count = 16, .width = 4, .span = 8};
static const struct plane groups_high_plane = {.count = 16, .width = 2, .span = 4, .position = 4};

static void decode_q3_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q3_K *block = from; count > 0; block++, count -= 256) {
        uint8_t codes[256] = {0}, groups[16] = {0};
        read_plane(codes, block->low, low_plane);
        read_plane(codes, block->high, high_plane);
        read_plane(groups, block->groups_low, groups_low_plane);
        read_plane(groups, block->groups_high, groups_high_plane);
        for (size_t group = 0; group < 16; group++, to += 16) {
            float scale = half_to_float(block->scale) * (float)(groups[group] - 32);
            scale_codes(to, scale, codes + 16 * group, 4, 16);
        }
    }
}

static void store_q3_K(void *to, const fit *chosen) {
    struct block_q3_K *block = to;
    block->scale = chosen->unit;
    write_plane(block->groups_low, chosen->steps, groups_low_plane);
    write_plane(block->groups_high, chosen->steps, groups_high_plane);
    write_plane(block->low, chosen->codes, low_plane);
    write_plane(block->high, chosen->codes, high_plane);
}

static const grid grid_q3_K = {.block = 256,
                               .group = 16,
                               .block_bytes = sizeof(struct block_q3_K),
                               .low = -4,
                               .high = 3,
                               .scaling = SIGNED_STEPS,
                               .steps = 64,
                               .trials = 3,
                               .tightest = 0.8f,
                               .loosest = 1.15f,
                               .store = store_q3_K};

static void encode_q3_K(void *to, const float *from, int64_t count) {
    search_blocks(&grid_q3_K, to, from, count);
}

const format format_q3_K = {decode_q3_K, encode_q3_K, &grid_q3_K};
