/* q8_0: 32 values in 34 bytes. value i = scale * codes[i]. */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_q8_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q8_0 *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_bytes(to, half_to_float(block->scale), block->codes, 32);
    }
}

static void encode_q8_0(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q8_0 *block = to; count > 0; block++, from += 32, count -= 32) {
        float factor = store_scale(&block->scale, largest_magnitude(from, 32) / 127);
        byte_codes(block->codes, from, 32, factor);
    }
}

static void store_q8_0(void *to, const fit *chosen) {
    struct block_q8_0 *block = to;
    block->scale = chosen->unit;
    for (int i = 0; i < 32; i++) {
        block->codes[i] = (int8_t)(chosen->codes[i] - 127);
    }
}

static const grid grid_q8_0 = {.block = 32,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q8_0),
                               .low = -127,
                               .high = 127,
                               .scaling = HALF_SCALE,
                               .trials = 8,
                               .tightest = 1.0f,
                               .loosest = 1.06f,
                               .store = store_q8_0};

const format format_q8_0 = {decode_q8_0, encode_q8_0, &grid_q8_0};
