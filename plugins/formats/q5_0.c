/* q5_0: 32 values in 22 bytes. value = scale * (16 * high + low - 16).
 *
 *                  7     4 3     0
 *     low[i]      | i + 16 |   i   |
 *     high        one 32-bit word, whose bit i belongs to value i */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_q5_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q5_0 *block = from; count > 0; block++, to += 32, count -= 32) {
        float scale = half_to_float(block->scale);
        uint32_t high;
        memcpy(&high, block->high, sizeof high);
        for (int i = 0; i < 16; i++) {
            int first = (int)(high >> i & 1) << 4 | (block->low[i] & 15);
            int second = (int)(high >> (i + 16) & 1) << 4 | block->low[i] >> 4;
            to[i] = scale * (float)(first - 16);
            to[i + 16] = scale * (float)(second - 16);
        }
    }
}

/* The extreme value gets code 0, on the side that has one more step. */
static void encode_q5_0(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q5_0 *block = to; count > 0; block++, from += 32, count -= 32) {
        uint8_t codes[32];
        offset_codes(codes, from, store_scale(&block->scale, extreme_value(from, 32) / -16), 16);
        write_plane(block->low, codes, (struct plane){.count = 32, .width = 4, .span = 16});
        write_fifth_bits(block->high, codes);
    }
}

static void store_q5_0(void *to, const fit *chosen) {
    struct block_q5_0 *block = to;
    block->scale = chosen->unit;
    write_plane(block->low, chosen->codes, (struct plane){.count = 32, .width = 4, .span = 16});
    write_fifth_bits(block->high, chosen->codes);
}

static const grid grid_q5_0 = {.block = 32,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q5_0),
                               .low = -16,
                               .high = 15,
                               .scaling = HALF_SCALE,
                               .trials = 8,
                               .tightest = 0.95f,
                               .loosest = 1.12f,
                               .store = store_q5_0};

const format format_q5_0 = {decode_q5_0, encode_q5_0, &grid_q5_0};
