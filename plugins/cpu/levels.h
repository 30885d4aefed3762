/* The codebooks of eight values an entry, halved so that one gather fetches a whole entry. */
#ifndef CPU_LEVELS_H
#define CPU_LEVELS_H

#include <stdint.h>

/* Each value is one of three, and becomes its rank: value i in the low nibble of byte i, and value
 * i + 4 in the high. */
typedef struct cpu_level_tables {
    uint32_t iq1[2048], iq2_xxs[256], iq2_xs[512], iq2_s[1024];
} cpu_level_tables;

/* Constant once cpu_derive_levels has returned; any thread may call that. */
extern cpu_level_tables cpu_levels;
void cpu_derive_levels(void);

#endif
