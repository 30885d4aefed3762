/* q2_0: 64 values in 18 bytes. value = scale * (code - 1).
 *
 *                  7      6 5      4 3      2 1      0
 *     codes[i]    | 4i + 3 | 4i + 2 | 4i + 1 |   4i   | */
#include "formats/extremes.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_q2_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q2_0 *block = from; count > 0; block++, to += 64, count -= 64) {
        float scale = half_to_float(block->scale);
        for (int i = 0; i < 64; i++) {
            to[i] = scale * (float)((block->codes[i / 4] >> i % 4 * 2 & 3) - 1);
        }
    }
}

/* The format is for ternary weights, which the largest magnitude keeps exactly. */
static void encode_q2_0(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q2_0 *block = to; count > 0; block++, from += 64, count -= 64) {
        float factor = store_scale(&block->scale, largest_magnitude(from, 64));
        memset(block->codes, 0, sizeof block->codes);
        for (int i = 0; i < 64; i++) {
            float steps = from[i] * factor;
            block->codes[i / 4] |= (uint8_t)((1 + (steps >= 0.5f) - (steps <= -0.5f)) << i % 4 * 2);
        }
    }
}

static void store_q2_0(void *to, const fit *chosen) {
    struct block_q2_0 *block = to;
    block->scale = chosen->unit;
    write_plane(block->codes, chosen->codes, (struct plane){.count = 64, .width = 2, .span = 1});
}

static const grid grid_q2_0 = {.block = 64,
                               .group = 64,
                               .block_bytes = sizeof(struct block_q2_0),
                               .low = -1,
                               .high = 2,
                               .scaling = HALF_SCALE,
                               .trials = 3,
                               .tightest = 0.4f,
                               .loosest = 1.1f,
                               .store = store_q2_0};

const format format_q2_0 = {decode_q2_0, encode_q2_0, &grid_q2_0};
