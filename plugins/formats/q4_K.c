/* q4_K: 256 values in 144 bytes. k_header.h has the scales and the formula.
 *
 *                        7     4 3     0
 *     codes[32p + i]    | i + 32 |   i   |    counting from value 64p */
#include "formats/k_header.h"
#include "formats/list.h"
#include "formats/planes.h"
#include "formats/search.h"

static const struct plane code_plane = {.count = 256, .width = 4, .span = 32};

static void decode_q4_K(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block_q4_K *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->codes, code_plane);
        k_decode(to, &block->header, codes);
    }
}

static void store_q4_K(void *to, const fit *chosen) {
    struct block_q4_K *block = to;
    k_store(&block->header, chosen);
    write_plane(block->codes, chosen->codes, code_plane);
}

static const grid grid_q4_K = {.block = 256,
                               .group = 32,
                               .block_bytes = sizeof(struct block_q4_K),
                               .low = 0,
                               .high = 15,
                               .scaling = STEPS_AND_DROP,
                               .steps = 64,
                               .trials = 8,
                               .tightest = 0.91f,
                               .loosest = 1.07f,
                               .store = store_q4_K};

static void encode_q4_K(void *to, const float *from, int64_t count) {
    search_blocks(&grid_q4_K, to, from, count);
}

const format format_q4_K = {decode_q4_K, encode_q4_K, &grid_q4_K};
