/* tq2_0: 256 values in 66 bytes. value = scale * (code - 1). Encoders never write code 3.
 *
 *                         7      6 5      4 3      2 1      0
 *     codes[32h + i]     | i + 96 | i + 64 | i + 32 |   i    |    counting from value 128h */
#include "formats/half.h"
#include "formats/list.h"
#include "formats/planes.h"

struct block {
    uint8_t codes[64];
    uint16_t scale; /* f16 */
};

static const struct plane code_plane = {.count = 256, .width = 2, .span = 32};

static void decode_tq2_0(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, to += 256, count -= 256) {
        uint8_t codes[256] = {0};
        read_plane(codes, block->codes, code_plane);
        float scale = half_to_float(block->scale);
        for (int i = 0; i < 256; i++) {
            to[i] = scale * (float)(codes[i] - 1);
        }
    }
}

const format format_tq2_0 = {decode_tq2_0, NULL};
