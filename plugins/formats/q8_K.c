/* q8_K: 256 values in 292 bytes. value i = scale * codes[i]. */
#include "formats/list.h"
#include "formats/scale.h"

struct block {
    float scale;
    int8_t codes[256];
    int16_t sums[16]; /* of each 16 codes; decoding ignores them */
};

static void decode_q8_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, to += 256, count -= 256) {
        scale_bytes(to, block->scale, block->codes, 256);
    }
}

const format format_q8_K = {decode_q8_K, NULL};
