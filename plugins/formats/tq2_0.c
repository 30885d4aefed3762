/* tq2_0: 256 values in 66 bytes. value = scale * (code - 1). Encoders never write code 3.
 *
 *                         7      6 5      4 3      2 1      0
 *     codes[32h + i]     | i + 96 | i + 64 | i + 32 |   i    |    counting from value 128h */
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/scale.h"
#include "formats/search.h"

static const struct plane code_plane = {.count = 256, .width = 2, .span = 32};

static void decode_tq2_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_tq2_0 *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->codes, code_plane);
        scale_codes(to, half_to_float(block->scale), codes, 1, 256);
    }
}

static void store_tq2_0(void *to, const fit *chosen) {
    struct block_tq2_0 *block = to;
    block->scale = chosen->unit;
    write_plane(block->codes, chosen->codes, code_plane);
}

static const grid grid_tq2_0 = {.block = 256,
                                .group = 256,
                                .block_bytes = sizeof(struct block_tq2_0),
                                .low = -1,
                                .high = 1,
                                .scaling = HALF_SCALE,
                                .trials = 6,
                                .tightest = 0.2f,
                                .loosest = 0.7f,
                                .store = store_tq2_0};

static void encode_tq2_0(void *to, const float *from, int64_t count) {
    search_blocks(&grid_tq2_0, to, from, count);
}

const format format_tq2_0 = {decode_tq2_0, encode_tq2_0, &grid_tq2_0};
