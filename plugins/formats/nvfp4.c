/* nvfp4: 64 values in 36 bytes, as 4 groups of 16. value = scales[g] * the E2M1 value of the code.
 *
 *                     7     4 3     0
 *     codes[g][i]    | i + 8 |   i   |    counting from value 16g */
#include "formats/codebooks.h"
#include "formats/fp4_scales.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_nvfp4(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_nvfp4 *block = from; count > 0; block++, count -= 64) {
        for (int g = 0; g < 4; g++, to += 16) {
            scale_nibbles(to, nvfp4_factor(block->scales[g]), fp4_values, block->codes[g], 8);
        }
    }
}

static void store_nvfp4(void *to, const fit *chosen) {
    struct block_nvfp4 *block = to;
    memcpy(block->scales, chosen->steps, sizeof block->scales);
    write_plane((uint8_t *)block->codes, chosen->codes,
                (struct plane){.count = 64, .width = 4, .span = 8});
}

static const grid grid_nvfp4 = {.block = 64,
                                .group = 16,
                                .block_bytes = sizeof(struct block_nvfp4),
                                .low = -12,
                                .high = 12,
                                .alphabet = &fp4_alphabet,
                                .scaling = E4M3_STEPS,
                                .trials = 6,
                                .tightest = 0.85f,
                                .loosest = 1.7f,
                                .store = store_nvfp4};

static void encode_nvfp4(void *to, const float *from, int64_t count) {
    search_blocks(&grid_nvfp4, to, from, count);
}

const format format_nvfp4 = {decode_nvfp4, encode_nvfp4, &grid_nvfp4};
