/* What the searching encoders are built on: measuring how well a group of values lands on a
 * format's levels, for several scales at once. */
#ifndef FORMATS_LADDER_H
#define FORMATS_LADDER_H

#include <stdint.h>

enum { TRIALS = 8, GROUP_LIMIT = 32 };

/* The levels that codes stand for, from `low` to `high`. Without a table they are the integers,
 * and a code is its level minus `low`. */
struct ladder {
    int low, high;
    const struct ladder_table *table;
};

/* Any thread may call these. */
struct ladder iq4_ladder(void);
struct ladder fp4_ladder(void);

/* Values that share a scale. */
struct group {
    int length;
    float lowest, highest;
    float values[GROUP_LIMIT];
};

/* Values saturate beyond what an f16 scale can reach, so no sum of squares overflows. */
void group_load(struct group *group, const float *values, int length);

/* value = scale * level + offset */
struct lines {
    float scale[TRIALS], offset[TRIALS];
};

/* For each line, sums over a group whose values take their nearest levels. The error is
 * the value minus what it decodes to. */
struct trials {
    float error_squares[TRIALS], errors[TRIALS], error_levels[TRIALS];
    float level_squares[TRIALS], levels[TRIALS];
};

void ladder_try(struct trials *restrict trials, const struct ladder *ladder,
                const struct group *group, const struct lines *lines);

/* The first of the lines with the least error. */
int ladder_best(const struct ladder *ladder, const struct group *group, const struct lines *lines);

/* The nearest code to each value. */
void ladder_codes(uint8_t *restrict codes, const struct ladder *ladder, const struct group *group,
                  float scale, float offset);

#endif
