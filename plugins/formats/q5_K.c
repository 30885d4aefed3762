/* q5_K: 256 values in 176 bytes. code = 16 * high + low; k_header.h has the scales and the formula.
 *
 *                      7     4 3     0
 *     high[i]         bit b belongs to value i + 32b
 *     low[32p + i]    | i + 32 |   i   |    counting from value 64p */
#include "formats/k_header.h"
#include "formats/list.h"
#include "formats/planes.h"

static const struct plane low_plane = {.count = 256, .width = 4, .span = 32};
static const struct plane high_plane = {.count = 256, .width = 1, .span = 32, .position = 4};

static void decode_q5_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q5_K *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->low, low_plane);
        read_plane(codes, block->high, high_plane);
        k_decode(to, &block->header, codes);
    }
}

static void encode_q5_K(void *restrict to, const float *restrict from, int64_t count) {
    static const struct fit_rules rules = {.ladder = {0, 31, NULL},
                                           .group_length = 32,
                                           .scale_bits = 6,
                                           .tightest = 0.97f,
                                           .loosest = 1.04f};
    for (struct block_q5_K *block = to; count > 0; block++, from += 256, count -= 256) {
        struct fit fit;
        fit_offset(&fit, &rules, from);
        k_store(&block->header, &fit);
        write_plane(block->low, fit.codes, low_plane);
        write_plane(block->high, fit.codes, high_plane);
    }
}

const format format_q5_K = {decode_q5_K, encode_q5_K};
