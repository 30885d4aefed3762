/* q6_K: 256 values in 210 bytes, as 16 groups of 16.
 * value = scale * groups[g] * (16 * high + low - 32).
 *
 * Half h of the block is values 128h to 128h + 127. Counting from its start:
 *
 *                       7      6 5      4 3      2 1      0
 *     low[64h + i]     |     i + 64      |        i        |
 *     high[32h + i]    | i + 96 | i + 64 | i + 32 |   i    | */
#include "formats/fit.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"

static const struct plane low_plane = {.count = 256, .width = 4, .span = 64};
static const struct plane high_plane = {.count = 256, .width = 2, .span = 32, .position = 4};

static void decode_q6_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q6_K *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->low, low_plane);
        read_plane(codes, block->high, high_plane);
        for (size_t g = 0; g < 16; g++) {
            float scale = half_to_float(block->scale) * (float)block->groups[g];
            scale_codes(to + 16 * g, scale, codes + 16 * g, 32, 16);
        }
    }
}

static void encode_q6_K(void *restrict to, const float *restrict from, int64_t count) {
    static const struct fit_rules rules = {.ladder = {-32, 31, NULL},
                                           .group_length = 16,
                                           .scale_bits = 8,
                                           .tightest = 0.985f,
                                           .loosest = 1.09f};
    for (struct block_q6_K *block = to; count > 0; block++, from += 256, count -= 256) {
        struct fit fit;
        fit_signed(&fit, &rules, from);
        block->scale = fit.scale;
        for (int g = 0; g < 16; g++) {
            block->groups[g] = (int8_t)(fit.scales[g] - 128);
        }
        write_plane(block->low, fit.codes, low_plane);
        write_plane(block->high, fit.codes, high_plane);
    }
}

const format format_q6_K = {decode_q6_K, encode_q6_K};
