/* q8_1: 32 values in 36 bytes. value i = scale * codes[i]. */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/scale.h"

static void decode_q8_1(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q8_1 *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_bytes(to, half_to_float(block->scale), block->codes, 32);
    }
}

static void encode_q8_1(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q8_1 *block = to; count > 0; block++, from += 32, count -= 32) {
        float scale = largest_magnitude(from, 32) / 127;
        int sum = byte_codes(block->codes, from, 32, store_scale(&block->scale, scale));
        block->sum = float_to_half(clamp_float(scale * (float)sum, -HALF_MAX, HALF_MAX));
    }
}

const format format_q8_1 = {decode_q8_1, encode_q8_1, NULL};
