#include "levels.h"

#include "formats/codebooks.h"

#include <pthread.h>
#include <stddef.h>

uint64_t cpu_iq1_codes[2048];
cpu_level_planes cpu_planes;

/* The values are three, around `middle`. */
static void rank_eights(uint8_t *planes, const uint64_t *codebook, size_t bytes, int middle) {
    size_t entries = bytes / sizeof *codebook;
    for (size_t entry = 0; entry < entries; entry++) {
        for (int i = 0; i < 8; i++) {
            int8_t value = (int8_t)(codebook[entry] >> 8 * i);
            uint32_t level = (value >= middle) + (value > middle);
            planes[i / 4 * entries + entry] |= level << i % 4 * 2;
        }
    }
}

/* The values are eight, one in each run of `step`. */
static void rank_fours(uint8_t *planes, const uint32_t *codebook, size_t bytes, int step) {
    size_t entries = bytes / sizeof *codebook;
    for (size_t entry = 0; entry < entries; entry++) {
        for (int i = 0; i < 4; i++) {
            planes[i / 2 * entries + entry] |= (uint8_t)(codebook[entry] >> 8 * i) / step
                                               << i % 2 * 4;
        }
    }
}

static void derive(void) {
    for (size_t entry = 0; entry < sizeof cpu_iq1_codes / sizeof *cpu_iq1_codes; entry++) {
        for (int i = 0; i < 8; i++) {
            cpu_iq1_codes[entry] |= (uint64_t)(uint8_t)((iq1_codebook[entry] >> 8 * i) + 1)
                                    << (8 * i + 3);
        }
    }
    rank_eights(cpu_planes.iq1, iq1_codebook, sizeof iq1_codebook, 0);
    rank_eights(cpu_planes.iq2_xxs, iq2_xxs_codebook, sizeof iq2_xxs_codebook, 25);
    rank_eights(cpu_planes.iq2_xs, iq2_xs_codebook, sizeof iq2_xs_codebook, 25);
    rank_eights(cpu_planes.iq2_s, iq2_s_codebook, sizeof iq2_s_codebook, 25);
    rank_fours(cpu_planes.iq3_xxs, iq3_xxs_codebook, sizeof iq3_xxs_codebook, 8);
    rank_fours(cpu_planes.iq3_s, iq3_s_codebook, sizeof iq3_s_codebook, 2);
}

void cpu_derive_levels(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive);
}
