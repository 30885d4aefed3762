/* q4_1: 32 values in 20 bytes. value = scale * code + minimum.
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static const struct plane code_plane = {.count = 32, .width = 4, .span = 16};

static void decode_q4_1(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q4_1 *block = from; count > 0; block++, to += 32, count -= 32) {
        uint8_t codes[32] = {0};
        read_plane(codes, block->codes, code_plane);
        float scale = half_to_float(block->scale), minimum = half_to_float(block->minimum);
        for (int i = 0; i < 32; i++) {
            to[i] = scale * (float)codes[i] + minimum;
        }
    }
}

static void encode_q4_1(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q4_1 *block = to; count > 0; block++, from += 32, count -= 32) {
        uint8_t codes[32];
        range_codes(codes, &block->scale, &block->minimum, from, 15);
        write_plane(block->codes, codes, code_plane);
    }
}

static void store_q4_1(void *to, const fit *chosen) {
    struct block_q4_1 *block = to;
    block->scale = chosen->unit;
    block->minimum = chosen->drop ^ 0x8000;
    write_plane(block->codes, chosen->codes, code_plane);
}

static const grid grid_q4_1 = {.block = 32,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q4_1),
                               .low = 0,
                               .high = 15,
                               .scaling = HALF_AND_DROP,
                               .trials = 8,
                               .tightest = 0.9f,
                               .loosest = 1.08f,
                               .store = store_q4_1};

const format format_q4_1 = {decode_q4_1, encode_q4_1, &grid_q4_1};
