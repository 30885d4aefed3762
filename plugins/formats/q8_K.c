/* q8_K: 256 values in 292 bytes. value i = scale * codes[i]. */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/scale.h"

#include <float.h>

static void decode_q8_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q8_K *block = from; count > 0; block++, to += 256, count -= 256) {
        scale_bytes(to, block->scale, block->codes, 256);
    }
}

static void encode_q8_K(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q8_K *block = to; count > 0; block++, from += 256, count -= 256) {
        /* The bounds keep the scale's reciprocal finite, and 127 times the scale too. */
        float scale = largest_magnitude(from, 256) / 127;
        block->scale = scale < FLT_MIN ? 0 : fminf(scale, 0x1p121f);
        float factor = block->scale > 0 ? 1 / block->scale : 0;
        for (size_t g = 0; g < 16; g++) {
            block->sums[g] = (int16_t)byte_codes(block->codes + 16 * g, from + 16 * g, 16, factor);
        }
    }
}

const format format_q8_K = {decode_q8_K, encode_q8_K, NULL};
