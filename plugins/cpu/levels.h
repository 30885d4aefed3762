/* The codebooks with each value replaced by its rank, or level, which takes fewer bits. */
#ifndef CPU_LEVELS_H
#define CPU_LEVELS_H

#include <stdint.h>

/* For permutes of bytes. An entry is 16 bits: eight levels of two bits or four of four, the first
 * lowest. A table has the low bytes of all its entries, and then the high. */
typedef struct cpu_level_planes {
    _Alignas(64) uint8_t iq1[2 * 2048], iq2_xxs[2 * 256], iq2_xs[2 * 512], iq2_s[2 * 1024],
        iq3_xxs[2 * 256], iq3_s[2 * 512];
} cpu_level_planes;

/* Constant once cpu_derive_levels has returned; any thread may call that. */
extern uint64_t cpu_iq1_codes[2048]; /* for gathers: 8 times each level, in a byte */
extern cpu_level_planes cpu_planes;
void cpu_derive_levels(void);

#endif
