/* q5_1: 32 values in 24 bytes. value = scale * (16 * high + low) + minimum.
 *
 *                  7     4 3     0
 *     low[i]      | i + 16 |   i   |
 *     high        one 32-bit word, whose bit i belongs to value i */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static const struct plane low_plane = {.count = 32, .width = 4, .span = 16};

static void decode_q5_1(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q5_1 *block = from; count > 0; block++, to += 32, count -= 32) {
        uint8_t codes[32] = {0};
        read_plane(codes, block->low, low_plane);
        uint32_t high;
        memcpy(&high, block->high, sizeof high);
        float minimum = half_to_float(block->minimum), scale = half_to_float(block->scale);
        for (int i = 0; i < 32; i++) {
            to[i] = minimum + scale * (float)((int)(high >> i & 1) << 4 | codes[i]);
        }
    }
}

static void encode_q5_1(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q5_1 *block = to; count > 0; block++, from += 32, count -= 32) {
        uint8_t codes[32];
        range_codes(codes, &block->scale, &block->minimum, from, 31);
        write_plane(block->low, codes, low_plane);
        write_fifth_bits(block->high, codes);
    }
}

static void store_q5_1(void *to, const fit *chosen) {
    struct block_q5_1 *block = to;
    block->scale = chosen->unit;
    block->minimum = chosen->drop ^ 0x8000;
    write_plane(block->low, chosen->codes, low_plane);
    write_fifth_bits(block->high, chosen->codes);
}

static const grid grid_q5_1 = {.block = 32,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q5_1),
                               .low = 0,
                               .high = 31,
                               .scaling = HALF_AND_DROP,
                               .trials = 8,
                               .tightest = 0.96f,
                               .loosest = 1.06f,
                               .store = store_q5_1};

const format format_q5_1 = {decode_q5_1, encode_q5_1, &grid_q5_1};
