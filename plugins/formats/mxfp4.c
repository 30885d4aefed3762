/* mxfp4: 32 values in 17 bytes. value = 2^(exponent - 127) * the E2M1 value of the code.
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/codebooks.h"
#include "formats/extremes.h"
#include "formats/fp4_scales.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_mxfp4(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_mxfp4 *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_nibbles(to, mxfp4_factor(block->exponent), fp4_values, block->codes, 16);
    }
}

static void store_mxfp4(void *to, const fit *chosen) {
    struct block_mxfp4 *block = to;
    block->exponent = chosen->steps[0];
    write_plane(block->codes, chosen->codes, (struct plane){.count = 32, .width = 4, .span = 16});
}

static const grid grid_mxfp4 = {.block = 32,
                                .group = 32,
                                .block_bytes = sizeof(struct block_mxfp4),
                                .low = -12,
                                .high = 12,
                                .alphabet = &fp4_alphabet,
                                .scaling = E8M0_STEPS,
                                .store = store_mxfp4};

/* The largest magnitude lies between 4 and 8, unless halving all loses less. That can only be so if
 * it is nearer to 8 than to 6. */
static void encode_mxfp4(void *to, const float *from, int64_t count) {
    for (struct block_mxfp4 *block = to; count > 0; block++, from += 32, count -= 32) {
        float largest = largest_magnitude(from, 32);
        uint32_t own = float_to_bits(largest) >> 23, exponent = own > 2 ? own - 2 : 0;
        float factor = bits_to_float((254 - exponent) << 23);
        uint8_t codes[2][32];
        float loss = fp4_codes(codes[0], from, factor);
        bool halves = largest * factor > 7 && exponent < LAST_E8M0 &&
                      4 * fp4_codes(codes[1], from, factor / 2) < loss;
        block->exponent = (uint8_t)(exponent + halves);
        write_plane(block->codes, codes[halves],
                    (struct plane){.count = 32, .width = 4, .span = 16});
    }
}

const format format_mxfp4 = {decode_mxfp4, encode_mxfp4, &grid_mxfp4};
