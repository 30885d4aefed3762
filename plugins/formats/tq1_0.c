/* tq1_0: 256 values in 54 bytes. value = scale * (digit - 1).
 *
 * A byte is a fraction of 256, and the codes are its leading digits in base 3:
 * digit d = (byte * 3^d mod 256) * 3 / 256.
 *
 *     fractions[i], i < 32         5 digits, for values i + 32d
 *     fractions[32 + i], i < 16    5 digits, for values 160 + i + 16d
 *     fractions[48 + i], i < 4     4 digits, for values 240 + i + 4d */
#include "formats/half.h"
#include "formats/list.h"
#include "formats/search.h"

static const struct run {
    int first_byte, first_value, bytes, digits;
} runs[3] = {{0, 0, 32, 5}, {32, 160, 16, 5}, {48, 240, 4, 4}};

static void decode_tq1_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_tq1_0 *block = from; count > 0; block++, to += 256, count -= 256) {
        float scale = half_to_float(block->scale);
        for (const struct run *run = runs; run < runs + 3; run++) {
            for (int i = 0; i < run->bytes; i++) {
                int fraction = block->fractions[run->first_byte + i];
                for (int d = 0; d < run->digits; d++) {
                    fraction = (fraction & 255) * 3;
                    to[run->first_value + i + d * run->bytes] =
                        scale * (float)((fraction >> 8) - 1);
                }
            }
        }
    }
}

/* The least byte that starts with the digits of `codes`. */
static uint8_t fraction_of(const struct run *run, const uint8_t *codes) {
    int numerator = 0, denominator = 1;
    for (int d = 0; d < run->digits; d++, codes += run->bytes) {
        numerator = 3 * numerator + *codes;
        denominator *= 3;
    }
    return (uint8_t)((256 * numerator + denominator - 1) / denominator);
}

static void store_tq1_0(void *to, const fit *chosen) {
    struct block_tq1_0 *block = to;
    block->scale = chosen->unit;
    for (const struct run *run = runs; run < runs + 3; run++) {
        for (int i = 0; i < run->bytes; i++) {
            block->fractions[run->first_byte + i] =
                fraction_of(run, chosen->codes + run->first_value + i);
        }
    }
}

static const grid grid_tq1_0 = {.block = 256,
                                .group = 256,
                                .block_bytes = sizeof(struct block_tq1_0),
                                .low = -1,
                                .high = 1,
                                .scaling = HALF_SCALE,
                                .trials = 6,
                                .tightest = 0.2f,
                                .loosest = 0.7f,
                                .store = store_tq1_0};

static void encode_tq1_0(void *to, const float *from, int64_t count) {
    search_blocks(&grid_tq1_0, to, from, count);
}

const format format_tq1_0 = {decode_tq1_0, encode_tq1_0, &grid_tq1_0};
