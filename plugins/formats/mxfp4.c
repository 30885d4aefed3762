/* mxfp4: 32 values in 17 bytes. value = 2^(exponent - 127) * the E2M1 value of the code.
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/codebooks.h"
#include "formats/fp4_scales.h"
#include "formats/list.h"
#include "formats/scale.h"

struct block {
    uint8_t exponent;
    uint8_t codes[16];
};

static void decode_mxfp4(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_nibbles(to, mxfp4_factor(block->exponent), fp4_values, block->codes, 16);
    }
}

const format format_mxfp4 = {decode_mxfp4, NULL};
