/* The scale and offset that a group would take if they could be any numbers. Each trial chooses
 * levels, and fits a line to them by weighted least squares. */
#ifndef FORMATS_SEARCH_WISHES_H
#define FORMATS_SEARCH_WISHES_H

#include "formats/search/levels.h"

/* Where the levels are not symmetric, there is a wish for each way round. The better is first. */
typedef struct wishes {
    line sides[2];
} wishes;

LANE_INLINE bool has_offsets(const grid *shape) {
    return shape->scaling == HALF_AND_DROP || shape->scaling == STEPS_AND_DROP;
}

LANE_INLINE int side_count(const grid *shape) {
    const book *b = book_of(shape);
    return (b ? b->signs == SHIFTED_GROUPS : !has_offsets(shape) && shape->low != -shape->high) ? 2
                                                                                                : 1;
}

static void refit_line(line *l, const group *g, lanes total_weight) {
    lanes levels[MOST_VALUES];
    nearest_levels(levels, g, l);
    lanes error_squares = {0}, error_levels = {0}, level_squares = {0}, errors = {0}, sum = {0};
    lanes scale = l->scale, offset = l->offset;
    for (int i = 0; i < g->grid->group; i++) {
        lanes error = g->values[i] - (scale * levels[i] + offset);
        lanes weighed_error = g->weights[i] * error, weighed_level = g->weights[i] * levels[i];
        error_squares += weighed_error * error;
        error_levels += weighed_error * levels[i];
        level_squares += weighed_level * levels[i];
        errors += weighed_error;
        sum += weighed_level;
    }
    lanes lift = {0};
    if (has_offsets(g->grid)) {
        lanes mean = sum / total_weight, spread = level_squares - mean * sum;
        lanes slope = (error_levels - mean * errors) * inverse(spread);
        lift = errors / total_weight - pick(spread > 1e-5f * level_squares, slope, each(0)) * mean;
        lift = g->grid->scaling == STEPS_AND_DROP ? lesser(lift, -offset) : lift;
    }
    lanes tilt = (error_levels - lift * sum) * inverse(level_squares);
    l->scale += tilt;
    l->offset += lift;
    l->loss = error_squares - tilt * (2 * error_levels - tilt * level_squares) -
              lift * (2 * (errors - tilt * sum) - lift * total_weight);
}

/* A `thorough` search has more trials over a wider range: with uneven weights, it may pay to clip a
 * value that matters little. */
static void find_wishes(wishes *found, const group *g, bool is_thorough) {
    const grid *shape = g->grid;
    lanes lowest = g->values[0], highest = lowest, total_weight = {0};
    for (int i = 0; i < shape->group; i++) {
        lowest = lesser(lowest, g->values[i]);
        highest = greater(highest, g->values[i]);
        total_weight += g->weights[i];
    }
    lowest = shape->scaling == STEPS_AND_DROP ? lesser(lowest, each(0)) : lowest;
    lanes extreme = pick(highest > -lowest, highest, lowest);
    bool is_book = book_of(shape), is_one_sided = is_book || side_count(shape) == 1;
    int trials = is_thorough ? 4 * shape->trials : shape->trials;
    bool is_dear = is_book && book_of(shape)->signs == SHIFTED_GROUPS && !is_thorough;
    int rounds = has_offsets(shape) || (is_book && !is_dear) ? 2 : 1;
    float margin = is_thorough ? (shape->loosest - shape->tightest) / 4 : 0;
    float tightest = shape->tightest - margin, range = shape->loosest + margin - tightest;
    for (int side = 0; side < side_count(shape); side++) {
        line *best = &found->sides[side];
        start_line(best, each(1));
        for (int t = 0; t < trials; t++) {
            float stretch = tightest + range * ((float)t + 0.5f) / (float)trials;
            line l;
            start_line(&l, each(side ? -1.0f : 1.0f));
            if (has_offsets(shape)) { /* the levels share one of the group's ends */
                lanes span = (highest - lowest) * stretch;
                l.scale = span / (float)shape->high;
                l.offset = t % 2 ? lowest : highest - span;
            } else {
                l.scale = (is_one_sided ? magnitude(extreme) : extreme) *
                          (stretch / (float)(is_one_sided || side ? shape->high : shape->low));
            }
            for (int round = 0; round < rounds; round++) {
                refit_line(&l, g, total_weight);
            }
            keep_better(best, &l);
        }
    }
    if (side_count(shape) == 2) {
        line first = found->sides[0], second = found->sides[1];
        keep_better(&found->sides[0], &second);
        first.loss = -first.loss;
        found->sides[1].loss = -second.loss;
        keep_better(&found->sides[1], &first);
    }
}

#endif
