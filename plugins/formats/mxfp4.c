/* mxfp4: 32 values in 17 bytes. value = 2^(exponent - 127) * the E2M1 value of the code.
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/codebooks.h"
#include "formats/fp4_scales.h"
#include "formats/ladder.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"

static void decode_mxfp4(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_mxfp4 *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_nibbles(to, mxfp4_factor(block->exponent), fp4_values, block->codes, 16);
    }
}

enum { LAST_EXPONENT = 252 }; /* beyond it, the code for 6 decodes to infinity */

/* The exponent that puts the largest magnitude between 4 and 8, or 0 if there is none so small. */
static int first_exponent(const float *values) {
    int exponent = (int)(float_to_bits(extreme_value(values, 32)) >> 23 & 255) - 2;
    return exponent > 0 ? exponent : 0;
}

/* Takes the first exponent, which clips magnitudes above 6, or the next, whichever errs less. */
static void encode_mxfp4(void *restrict to, const float *restrict from, int64_t count) {
    const struct ladder ladder = fp4_ladder();
    for (struct block_mxfp4 *block = to; count > 0; block++, from += 32, count -= 32) {
        int first = first_exponent(from);
        float values[32]; /* in steps of the first exponent, to stay clear of the ends of f32 */
        double factor = 1.0 / mxfp4_factor((uint8_t)first);
        for (int i = 0; i < 32; i++) {
            values[i] = (float)(from[i] * factor);
        }
        struct group group;
        group_load(&group, values, 32);
        /* The other trials have a scale of 0, which never does better. */
        struct lines lines = {.scale = {1, first < LAST_EXPONENT ? 2 : 1}};
        int rise = ladder_best(&ladder, &group, &lines) == 1;
        block->exponent = (uint8_t)(first + rise);
        uint8_t codes[32];
        ladder_codes(codes, &ladder, &group, lines.scale[rise], 0);
        write_plane(block->codes, codes, (struct plane){.count = 32, .width = 4, .span = 16});
    }
}

const format format_mxfp4 = {decode_mxfp4, encode_mxfp4};
