/* q2_K: 256 values in 84 bytes, as 16 groups of 16.
 * value = scale * s[g] * code - minimum * m[g].
 *
 *                         7      6 5      4 3      2 1      0
 *     groups[g]          |      m[g]       |      s[g]       |
 *     codes[32h + i]     | i + 96 | i + 64 | i + 32 |   i    |    counting from value 128h */
#include "formats/half.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/search.h"

static const struct plane code_plane = {.count = 256, .width = 2, .span = 32};

static void decode_q2_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q2_K *block = from; count > 0; block++, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->codes, code_plane);
        for (int group = 0; group < 16; group++, to += 16) {
            float scale = half_to_float(block->scale) * (float)(block->groups[group] & 15);
            float minimum = half_to_float(block->minimum) * (float)(block->groups[group] >> 4);
            for (int i = 0; i < 16; i++) {
                to[i] = scale * (float)codes[16 * group + i] - minimum;
            }
        }
    }
}

static void store_q2_K(void *to, const fit *chosen) {
    struct block_q2_K *block = to;
    block->scale = chosen->unit;
    block->minimum = chosen->drop;
    for (int g = 0; g < 16; g++) {
        block->groups[g] = (uint8_t)(chosen->depths[g] << 4 | chosen->steps[g]);
    }
    write_plane(block->codes, chosen->codes, code_plane);
}

static const grid grid_q2_K = {.block = 256,
                               .group = 16,
                               .block_bytes = sizeof(struct block_q2_K),
                               .low = 0,
                               .high = 3,
                               .scaling = STEPS_AND_DROP,
                               .steps = 16,
                               .trials = 8,
                               .tightest = 0.67f,
                               .loosest = 1.08f,
                               .store = store_q2_K};

static void encode_q2_K(void *to, const float *from, int64_t count) {
    search_blocks(&grid_q2_K, to, from, count);
}

const format format_q2_K = {decode_q2_K, encode_q2_K, &grid_q2_K};
