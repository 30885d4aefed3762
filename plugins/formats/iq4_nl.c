/* iq4_nl: 32 values in 18 bytes. value = scale * iq4_values[code].
 *
 *                  7     4 3     0
 *     codes[i]    | i + 16 |   i   | */
#include "formats/codebooks.h"
#include "formats/list.h"
#include "formats/scale.h"

struct block {
    uint16_t scale; /* f16 */
    uint8_t codes[16];
};

static void decode_iq4_nl(float *restrict to, const void *restrict from, int64_t count) {
    for (const struct block *block = from; count > 0; block++, to += 32, count -= 32) {
        scale_nibbles(to, half_to_float(block->scale), iq4_values, block->codes, 16);
    }
}

const format format_iq4_nl = {decode_iq4_nl, NULL};
