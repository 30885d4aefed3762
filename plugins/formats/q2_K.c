/* q2_K: 256 values in 84 bytes, as 16 groups of 16.
 * value = scale * s[g] * code - minimum * m[g].
 *
 *                         7      6 5      4 3      2 1      0
 *     groups[g]          |      m[g]       |      s[g]       |
 *     codes[32h + i]     | i + 96 | i + 64 | i + 32 |   i    |    counting from value 128h */
#include "formats/fit.h"
#include "formats/half.h"
#include "formats/list.h"
#include "formats/planes.h"

static const struct plane code_plane = {.count = 256, .width = 2, .span = 32};

static void decode_q2_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q2_K *block = from; count > 0; block++, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->codes, code_plane);
        for (int group = 0; group < 16; group++, to += 16) {
            float scale = half_to_float(block->scale) * (float)(block->groups[group] & 15);
            float minimum = half_to_float(block->minimum) * (float)(block->groups[group] >> 4);
            for (int i = 0; i < 16; i++) {
                to[i] = scale * (float)codes[16 * group + i] - minimum;
            }
        }
    }
}

static void encode_q2_K(void *restrict to, const float *restrict from, int64_t count) {
    static const struct fit_rules rules = {.ladder = {0, 3, NULL},
                                           .group_length = 16,
                                           .scale_bits = 4,
                                           .tightest = 0.7f,
                                           .loosest = 1.05f};
    for (struct block_q2_K *block = to; count > 0; block++, from += 256, count -= 256) {
        struct fit fit;
        fit_offset(&fit, &rules, from);
        block->scale = fit.scale;
        block->minimum = fit.minimum;
        for (int g = 0; g < 16; g++) {
            block->groups[g] = (uint8_t)(fit.minimums[g] << 4 | fit.scales[g]);
        }
        write_plane(block->codes, fit.codes, code_plane);
    }
}

const format format_q2_K = {decode_q2_K, encode_q2_K};
