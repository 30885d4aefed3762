/* What the search needs to know of a format: the values that a block can hold, and how to store a
 * choice among them. A value is its group's scale times a level, plus its group's offset. */
#ifndef FORMATS_GRID_H
#define FORMATS_GRID_H

#include "formats/alphabets.h"

#include <stddef.h>

enum { MOST_VALUES = 256, MOST_GROUPS = 16 };

/* How a group's scale and offset are stored. `unit` and `drop` are the block's f16 fields, and a
 * group's `step` and `depth` are integers from 0 to steps - 1. */
typedef enum scaling {
    HALF_SCALE,     /* scale = unit */
    HALF_AND_DROP,  /* scale = unit, offset = -drop */
    SIGNED_STEPS,   /* scale = unit * (step - steps / 2) */
    STEPS_AND_DROP, /* scale = unit * step, offset = -drop * depth */
    ODD_STEPS,      /* scale = unit * (2 * step + 1) / divisor */
    E8M0_STEPS,     /* scale = mxfp4_factor(step) */
    E4M3_STEPS      /* scale = nvfp4_factor(step) */
} scaling;

/* One block, as the search chose it. */
typedef struct fit {
    uint16_t unit, drop; /* f16 */
    uint8_t steps[MOST_GROUPS], depths[MOST_GROUPS];
    uint8_t codes[MOST_VALUES]; /* by the alphabet; without one, a level minus `low` */
} fit;

typedef struct grid {
    int block, group; /* in values */
    size_t block_bytes;
    int low, high;            /* the levels at the ends */
    const alphabet *alphabet; /* null if every integer between them is a level */
    scaling scaling;
    int steps, divisor;
    /* The search starts from `trials` scales. Their levels span from `tightest` times a group's
     * range, which clips its ends, to `loosest` times. */
    int trials;
    float tightest, loosest;
    void (*store)(void *block, const fit *chosen);
} grid;

#endif
