#include "levels.h"

#include "formats/codebooks.h"

#include <pthread.h>
#include <stddef.h>

cpu_level_tables cpu_levels;

static void rank(uint32_t *to, const uint64_t *codebook, size_t bytes, int middle) {
    for (size_t entry = 0; entry < bytes / sizeof *codebook; entry++) {
        for (int i = 0; i < 8; i++) {
            int8_t value = (int8_t)(codebook[entry] >> 8 * i);
            to[entry] |= (uint32_t)((value >= middle) + (value > middle))
                         << (i % 4 * 8 + i / 4 * 4);
        }
    }
}

static void derive(void) {
    rank(cpu_levels.iq1, iq1_codebook, sizeof iq1_codebook, 0);
    rank(cpu_levels.iq2_xxs, iq2_xxs_codebook, sizeof iq2_xxs_codebook, 25);
    rank(cpu_levels.iq2_xs, iq2_xs_codebook, sizeof iq2_xs_codebook, 25);
    rank(cpu_levels.iq2_s, iq2_s_codebook, sizeof iq2_s_codebook, 25);
}

void cpu_derive_levels(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive);
}
