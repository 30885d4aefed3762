/* q1_0: 128 values in 18 bytes. value = scale if its bit is set, and else -scale.
 *
 *                     7      ...     1       0
 *     signs[i]    | 8i + 7 | ... | 8i + 1 |  8i  | */
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static void decode_q1_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q1_0 *block = from; count > 0; block++, to += 128, count -= 128) {
        float scale = half_to_float(block->scale);
        for (int i = 0; i < 128; i++) {
            to[i] = block->signs[i / 8] >> i % 8 & 1 ? scale : -scale;
        }
    }
}

/* The mean magnitude is the scale of least squared error. */
static void encode_q1_0(void *restrict to, const float *restrict from, int64_t count) {
    for (struct block_q1_0 *block = to; count > 0; block++, from += 128, count -= 128) {
        double sum = 0;
        memset(block->signs, 0, sizeof block->signs);
        for (int i = 0; i < 128; i++) {
            sum += fabsf(from[i]);
            block->signs[i / 8] |= (uint8_t)((from[i] >= 0) << i % 8);
        }
        store_scale(&block->scale, (float)(sum / 128));
    }
}

static void store_q1_0(void *to, const fit *chosen) {
    struct block_q1_0 *block = to;
    block->scale = chosen->unit;
    write_plane(block->signs, chosen->codes, (struct plane){.count = 128, .width = 1, .span = 1});
}

static const grid grid_q1_0 = {.block = 128,
                               .group = 128,
                               .block_bytes = sizeof(struct block_q1_0),
                               .low = -1,
                               .high = 1,
                               .alphabet = &sign_alphabet,
                               .scaling = HALF_SCALE,
                               .trials = 1,
                               .tightest = 0.2f,
                               .loosest = 0.6f,
                               .store = store_q1_0};

const format format_q1_0 = {decode_q1_0, encode_q1_0, &grid_q1_0};
