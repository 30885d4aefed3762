/* iq4_nl: 32 values in 18 bytes. value = scale * iq4_values[code].
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/codebooks.h"
#include "formats/fit.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"

static void decode_iq4_nl(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq4_nl *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_nibbles(to, half_to_float(block->scale), iq4_values, block->codes, 16);
    }
}

static void encode_iq4_nl(void *restrict to, const float *restrict from, int64_t count) {
    const struct fit_rules rules = {
        .ladder = iq4_ladder(), .group_length = 32, .tightest = 0.91f, .loosest = 1.12f};
    for (struct block_iq4_nl *block = to; count > 0; block++, from += 32, count -= 32) {
        struct group group;
        group_load(&group, from, 32);
        store_scale(&block->scale, fit_free_scale(&rules, &group));
        uint8_t codes[32];
        ladder_codes(codes, &rules.ladder, &group, half_to_float(block->scale), 0);
        write_plane(block->codes, codes, (struct plane){.count = 32, .width = 4, .span = 16});
    }
}

const format format_iq4_nl = {decode_iq4_nl, encode_iq4_nl};
