/* q8_1: 32 values in 36 bytes. value i = scale * codes[i]. */
#include "formats/list.h"
#include "formats/scale.h"

struct block {
    uint16_t scale; /* f16 */
    uint16_t sum;   /* f16: of the block's values; decoding ignores it */
    int8_t codes[32];
};

static void decode_q8_1(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_bytes(to, half_to_float(block->scale), block->codes, 32);
    }
}

const format format_q8_1 = {decode_q8_1, NULL};
