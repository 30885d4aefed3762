/* nvfp4: 64 values in 36 bytes, as 4 groups of 16. value = scales[g] * the E2M1 value of the code.
 *
 *                     7     4 3     0
 *     codes[g][i]    | i + 8 |   i   |    counting from value 16g */
#include "formats/codebooks.h"
#include "formats/fp4_scales.h"
#include "formats/list.h"
#include "formats/scale.h"

struct block {
    uint8_t scales[4]; /* E4M3 */
    uint8_t codes[4][8];
};

static void decode_nvfp4(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, count -= 64) {
        for (int g = 0; g < 4; g++, to += 16) {
            scale_nibbles(to, nvfp4_factor(block->scales[g]), fp4_values, block->codes[g], 8);
        }
    }
}

const format format_nvfp4 = {decode_nvfp4, NULL};
