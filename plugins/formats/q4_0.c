/* q4_0: 32 values in 18 bytes. value = scale * (code - 8).
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_q4_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q4_0 *block = from; count > 0; block++, to += 32, count -= 32) {
        float scale = half_to_float(block->scale);
        for (int i = 0; i < 16; i++) {
            to[i] = scale * (float)((block->codes[i] & 15) - 8);
            to[i + 16] = scale * (float)((block->codes[i] >> 4) - 8);
        }
    }
}

/* The extreme value gets code 0, on the side that has one more step. */
static void encode_q4_0(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q4_0 *block = to; count > 0; block++, from += 32, count -= 32) {
        uint8_t codes[32];
        offset_codes(codes, from, store_scale(&block->scale, extreme_value(from, 32) / -8), 8);
        write_plane(block->codes, codes, (struct plane){.count = 32, .width = 4, .span = 16});
    }
}

static void store_q4_0(void *to, const fit *chosen) {
    struct block_q4_0 *block = to;
    block->scale = chosen->unit;
    write_plane(block->codes, chosen->codes, (struct plane){.count = 32, .width = 4, .span = 16});
}

static const grid grid_q4_0 = {.block = 32,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q4_0),
                               .low = -8,
                               .high = 7,
                               .scaling = HALF_SCALE,
                               .trials = 8,
                               .tightest = 0.88f,
                               .loosest = 1.14f,
                               .store = store_q4_0};

const format format_q4_0 = {decode_q4_0, encode_q4_0, &grid_q4_0};
