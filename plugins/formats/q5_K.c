/* q5_K: 256 values in 176 bytes. code = 16 * high + low; k_header.h has the scales and the formula.
 *
 *                      7     4 3     0
 *     high[i]         bit b belongs to value i + 32b
 *     low[32p + i]    | i + 32 |   i   |    counting from value 64p */
#include "formats/k_header.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/search.h"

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

static void store_q5_K(void *to, const fit *chosen) {
    struct block_q5_K *block = to;
    k_store(&block->header, chosen);
    write_plane(block->low, chosen->codes, low_plane);
    write_plane(block->high, chosen->codes, high_plane);
}

static const grid grid_q5_K = {.block = 256,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q5_K),
                               .low = 0,
                               .high = 31,
                               .scaling = STEPS_AND_DROP,
                               .steps = 64,
                               .trials = 8,
                               .tightest = 0.965f,
                               .loosest = 1.045f,
                               .store = store_q5_K};

static void encode_q5_K(void *to, const float *from, int64_t count) {
    search_blocks(&grid_q5_K, to, from, count);
}

const format format_q5_K = {decode_q5_K, encode_q5_K, &grid_q5_K};
