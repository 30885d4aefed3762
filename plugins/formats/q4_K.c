/* q4_K: 256 values in 144 bytes. k_header.h has the scales and the formula.
 *
 *                        7     4 3     0
 *     codes[32p + i]    | i + 32 |   i   |    counting from value 64p */
#include "formats/k_header.h"
#include "formats/list.h"
#include "formats/planes.h"

static const struct plane code_plane = {.count = 256, .width = 4, .span = 32};

static void decode_q4_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q4_K *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->codes, code_plane);
        k_decode(to, &block->header, codes);
    }
}

static void encode_q4_K(void *restrict to, const float *restrict from, int64_t count) {
    static const struct fit_rules rules = {.ladder = {0, 15, NULL},
                                           .group_length = 32,
                                           .scale_bits = 6,
                                           .tightest = 0.92f,
                                           .loosest = 1.06f};
    for (struct block_q4_K *block = to; count > 0; block++, from += 256, count -= 256) {
        struct fit fit;
        fit_offset(&fit, &rules, from);
        k_store(&block->header, &fit);
        write_plane(block->codes, fit.codes, code_plane);
    }
}

const format format_q4_K = {decode_q4_K, encode_q4_K};
