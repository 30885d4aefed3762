/* nvfp4: 64 values in 36 bytes, as 4 groups of 16. value = scales[g] * the E2M1 value of the code.
 *
 *                     7     4 3     0
 *     codes[g][i]    | i + 8 |   i   |    counting from value 16g */
#include "formats/codebooks.h"
#include "formats/fp4_scales.h"
#include "formats/ladder.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"

static void decode_nvfp4(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_nvfp4 *block = from; count > 0; block++, count -= 64) {
        for (int g = 0; g < 4; g++, to += 16) {
            scale_nibbles(to, nvfp4_factor(block->scales[g]), fp4_values, block->codes[g], 8);
        }
    }
}

/* Tries an octave of scales, from just under the one that puts the largest magnitude at 6. */
static uint8_t best_scale(const struct ladder *ladder, const struct group *group) {
    float wish = fmaxf(group->highest, -group->lowest) / (float)ladder->high;
    int below = 0;
    for (int step = 64; step > 0; step /= 2) {
        below += below + step < 0x7f && nvfp4_factor((uint8_t)(below + step)) <= wish ? step : 0;
    }
    int first = (int)clamp_float((float)below - 1, 0, 0x7f - TRIALS);
    struct lines lines = {0};
    for (int t = 0; t < TRIALS; t++) {
        lines.scale[t] = nvfp4_factor((uint8_t)(first + t));
    }
    return (uint8_t)(first + ladder_best(ladder, group, &lines));
}

static void encode_nvfp4(void *restrict to, const float *restrict from, int64_t count) {
    const struct ladder ladder = fp4_ladder();
    for (struct block_nvfp4 *block = to; count > 0; block++, from += 64, count -= 64) {
        for (size_t g = 0; g < 4; g++) {
            struct group group;
            group_load(&group, from + 16 * g, 16);
            block->scales[g] = best_scale(&ladder, &group);
            uint8_t codes[16];
            ladder_codes(codes, &ladder, &group, nvfp4_factor(block->scales[g]), 0);
            write_plane(block->codes[g], codes, (struct plane){.count = 16, .width = 4, .span = 8});
        }
    }
}

const format format_nvfp4 = {decode_nvfp4, encode_nvfp4};
