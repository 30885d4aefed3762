/* The inner loops run across the trials, so they vectorise without reordering any sum. */
#include "formats/ladder.h"

#include "formats/codebooks.h"
#include "formats/scale.h"

#include <pthread.h>

/* Levels are whole, so the nearest one changes only at multiples of 1/2. Cell c starts at
 * low + c / 2. */
struct ladder_table {
    uint8_t codes[512];
    float levels[512];
};

static struct ladder_table iq4_table, fp4_table;
static const struct ladder iq4 = {-127, 113, &iq4_table}, fp4 = {-12, 12, &fp4_table};
static pthread_once_t tables_filled = PTHREAD_ONCE_INIT;

static void fill_table(struct ladder_table *table, const int8_t *levels, int low) {
    for (int cell = 0; cell < 512; cell++) {
        float middle = (float)low + (float)cell / 2 + 0.25f;
        int nearest = 0;
        for (int code = 1; code < 16; code++) {
            if (fabsf(levels[code] - middle) < fabsf(levels[nearest] - middle)) {
                nearest = code;
            }
        }
        table->codes[cell] = (uint8_t)nearest;
        table->levels[cell] = levels[nearest];
    }
}

static void fill_tables(void) {
    fill_table(&iq4_table, iq4_values, iq4.low);
    fill_table(&fp4_table, fp4_values, fp4.low);
}

struct ladder iq4_ladder(void) {
    pthread_once(&tables_filled, fill_tables);
    return iq4;
}

struct ladder fp4_ladder(void) {
    pthread_once(&tables_filled, fill_tables);
    return fp4;
}

void group_load(struct group *group, const float *values, int length) {
    float lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < length; i++) {
        float value = group->values[i] = clamp_float(values[i], -0x1p30f, 0x1p30f);
        lowest = value < lowest ? value : lowest;
        highest = value > highest ? value : highest;
    }
    group->length = length;
    group->lowest = lowest;
    group->highest = highest;
}

/* A value's cell is (value - offset) * factor + start, cut to a whole number from 0 to `last`.
 * Without a table, the cell is the code. */
struct cells {
    float per_level, start, last;
};

static struct cells cells_of(const struct ladder *ladder) {
    float low = (float)ladder->low, span = (float)(ladder->high - ladder->low);
    return ladder->table ? (struct cells){2, -2 * low, 2 * span}
                         : (struct cells){1, 0.5f - low, span};
}

static int cell_at(struct cells cells, float steps) {
    float cell = steps + cells.start;
    cell = cell < cells.last ? cell : cells.last;
    int whole = (int)(cell > -cells.last ? cell : -cells.last);
    return whole > 0 ? whole : 0;
}

static void find_levels(float levels[restrict][TRIALS], const struct ladder *ladder,
                        const struct group *group, const struct lines *lines) {
    struct cells cells = cells_of(ladder);
    float factors[TRIALS];
    for (int t = 0; t < TRIALS; t++) {
        factors[t] = cells.per_level * reciprocal(lines->scale[t]);
    }
    for (int i = 0; i < group->length; i++) {
        int found[TRIALS];
        for (int t = 0; t < TRIALS; t++) {
            found[t] = cell_at(cells, (group->values[i] - lines->offset[t]) * factors[t]);
        }
        if (ladder->table) {
            for (int t = 0; t < TRIALS; t++) {
                levels[i][t] = ladder->table->levels[found[t]];
            }
        } else {
            for (int t = 0; t < TRIALS; t++) {
                levels[i][t] = (float)(found[t] + ladder->low);
            }
        }
    }
}

void ladder_try(struct trials *restrict trials, const struct ladder *ladder,
                const struct group *group, const struct lines *lines) {
    float levels[GROUP_LIMIT][TRIALS];
    find_levels(levels, ladder, group, lines);
    *trials = (struct trials){0};
    for (int i = 0; i < group->length; i++) {
        for (int t = 0; t < TRIALS; t++) {
            float level = levels[i][t];
            float error = group->values[i] - (lines->scale[t] * level + lines->offset[t]);
            trials->errors[t] += error;
            trials->error_squares[t] += error * error;
            trials->error_levels[t] += error * level;
            trials->levels[t] += level;
            trials->level_squares[t] += level * level;
        }
    }
}

int ladder_best(const struct ladder *ladder, const struct group *group, const struct lines *lines) {
    struct trials trials;
    ladder_try(&trials, ladder, group, lines);
    int best = 0;
    for (int t = 1; t < TRIALS; t++) {
        best = trials.error_squares[t] < trials.error_squares[best] ? t : best;
    }
    return best;
}

void ladder_codes(uint8_t *restrict codes, const struct ladder *ladder, const struct group *group,
                  float scale, float offset) {
    struct cells cells = cells_of(ladder);
    float factor = cells.per_level * reciprocal(scale);
    for (int i = 0; i < group->length; i++) {
        int cell = cell_at(cells, (group->values[i] - offset) * factor);
        codes[i] = ladder->table ? ladder->table->codes[cell] : (uint8_t)cell;
    }
}
