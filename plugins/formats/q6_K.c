/* q6_K: 256 values in 210 bytes, as 16 groups of 16.
 * value = scale * groups[g] * (16 * high + low - 32).
 *
 * Half h of the block is values 128h to 128h + 127. Counting from its start:
 *
 *                       7      6 5      4 3      2 1      0
 *     low[64h + i]     |     i + 64      |        i        |
 *     high[32h + i]    | i + 96 | i + 64 | i + 32 |   i    | */
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static const struct plane low_plane = {.count = 256, .width = 4, .span = 64};
static const struct plane high_plane = {.count = 256, .width = 2, .span = 32, .position = 4};

static void decode_q6_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q6_K *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->low, low_plane);
        read_plane(codes, block->high, high_plane);
        for (size_t g = 0; g < 16; g++) {
            float scale = half_to_float(block->scale) * (float)block->groups[g];
            scale_codes(to + 16 * g, scale, codes + 16 * g, 32, 16);
        }
    }
}

static void store_q6_K(void *to, const fit *chosen) {
    struct block_q6_K *block = to;
    block->scale = chosen->unit;
    for (int g = 0; g < 16; g++) {
        block->groups[g] = (int8_t)(chosen->steps[g] - 128);
    }
    write_plane(block->low, chosen->codes, low_plane);
    write_plane(block->high, chosen->codes, high_plane);
}

static const grid grid_q6_K = {.block = 256,
                               .group = 16,
                               .block_bytes = sizeof(struct block_q6_K),
                               .low = -32,
                               .high = 31,
                               .scaling = SIGNED_STEPS,
                               .steps = 256,
                               .trials = 6,
                               .tightest = 0.98f,
                               .loosest = 1.095f,
                               .store = store_q6_K};

static void encode_q6_K(void *to, const float *from, int64_t count) {
    search_blocks(&grid_q6_K, to, from, count);
}

const format format_q6_K = {decode_q6_K, encode_q6_K, &grid_q6_K};
