/* iq4_nl: 32 values in 18 bytes. value = scale * iq4_values[code].
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/codebooks.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_iq4_nl(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_iq4_nl *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_nibbles(to, half_to_float(block->scale), iq4_values, block->codes, 16);
    }
}

static void store_iq4_nl(void *to, const fit *chosen) {
    struct block_iq4_nl *block = to;
    block->scale = chosen->unit;
    write_plane(block->codes, chosen->codes, (struct plane){.count = 32, .width = 4, .span = 16});
}

static const grid grid_iq4_nl = {.block = 32,
                                 .group = 32,
                                 .block_bytes = sizeof(struct block_iq4_nl),
                                 .low = -127,
                                 .high = 113,
                                 .alphabet = &iq4_alphabet,
                                 .scaling = HALF_SCALE,
                                 .trials = 8,
                                 .tightest = 0.895f,
                                 .loosest = 1.135f,
                                 .store = store_iq4_nl};

static void encode_iq4_nl(void *to, const float *from, int64_t count) {
    search_blocks(&grid_iq4_nl, to, from, count);
}

const format format_iq4_nl = {decode_iq4_nl, encode_iq4_nl, &grid_iq4_nl};
