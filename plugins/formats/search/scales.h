/* From a group's wish to a scale that its format can store. The group tries those near the wish,
 * with its levels chosen anew for each, so that rounding the scale costs little. */
#ifndef FORMATS_SEARCH_SCALES_H
#define FORMATS_SEARCH_SCALES_H

#include "formats/fp4_scales.h"
#include "formats/search/wishes.h"

/* A block's own fields. For E8M0_STEPS, `unit` is the exponent that a scale of 1 stands for. */
typedef struct units {
    lanes unit, drop;
} units;

/* It rounds a subnormal away from 0: a group can take a smaller step but not a larger one. */
LANE_INLINE lanes as_unit(lanes x) {
    lanes size = as_half(magnitude(x));
    int_lanes is_short = size < magnitude(x) * (1 - 0x1p-10f);
    return signed_by(as_half(size + pick(is_short, each(0x1p-24f), each(0))), x);
}

/* The largest wish takes the last step. */
static void choose_units(units *u, const grid *shape, const wishes *all) {
    lanes scale = {0}, depth = {0};
    for (int g = 0; g < shape->block / shape->group; g++) {
        const line *wish = &all[g].sides[0];
        scale = pick(magnitude(wish->scale) > magnitude(scale), wish->scale, scale);
        depth = greater(depth, -wish->offset);
    }
    float last = (float)(shape->steps - 1);
    if (shape->scaling == SIGNED_STEPS) {
        u->unit = as_unit(scale * (-2 / (float)shape->steps));
    } else if (shape->scaling == STEPS_AND_DROP) {
        u->unit = as_unit(magnitude(scale) / last);
        u->drop = as_unit(depth / last);
    } else if (shape->scaling == ODD_STEPS) {
        u->unit = as_unit(magnitude(scale) * ((float)shape->divisor / (2 * last + 1)));
    }
}

/* 0, 1, -1, 2, -2 and so on. */
LANE_INLINE float zigzag(int index) {
    int distance = (index + 1) / 2;
    return (float)(index % 2 ? distance : -distance);
}

/* The integers from `low` to `high`, by their distance from x. */
LANE_INLINE lanes near(lanes x, int index, float low, float high) {
    lanes nearest = rounded(x, low, high);
    return clamped(nearest + signed_by(each(zigzag(index)), x - nearest), low, high);
}

/* What the block's `unit` is multiplied by. */
LANE_INLINE lanes factor_of(const grid *shape, lanes step) {
    return shape->scaling == SIGNED_STEPS ? step - (float)shape->steps / 2
           : shape->scaling == ODD_STEPS  ? (2 * step + 1) / (float)shape->divisor
                                          : step;
}

static void set_e4m3_scale(line *l, lanes wish, int index) {
    lanes normal = to_real(((int_lanes)magnitude(wish) >> 20) - ((127 - 8) << 3));
    lanes below = pick(wish < 0x1p-7f, wish * 0x1p10f, normal);
    l->step = rounded(lesser(below, each(LAST_E4M3)) + zigzag(index), 0, LAST_E4M3);
    l->scale = pick(l->step < 8, l->step * 0x1p-10f,
                    (lanes)((to_whole(l->step) << 20) + ((127 - 8) << 23)));
}

/* The line with the `across`-th scale and the `down`-th offset near the wish. An offset first makes
 * up for the scale's change, so that the middle level stays where it is. */
static void make_candidate(line *l, const grid *shape, const units *u, const line *wish, int across,
                           int down) {
    float last = (float)(shape->steps - 1), middle = (float)shape->high / 2;
    float spacing = (shape->loosest - shape->tightest) / (has_offsets(shape) ? 10.0f : 24.0f);
    lanes steps = wish->scale * inverse(u->unit);
    start_line(l, wish->shift);
    switch (shape->scaling) {
    case HALF_SCALE:
    case HALF_AND_DROP:
        l->scale = as_half(wish->scale * (1 + spacing * zigzag(across)));
        break;
    case E8M0_STEPS:
        l->step = clamped(u->unit + zigzag(across), 0, LAST_E8M0);
        l->scale = (lanes)((to_whole(l->step - u->unit) + 127) << 23);
        break;
    case E4M3_STEPS:
        set_e4m3_scale(l, wish->scale, across);
        break;
    default:
        steps = shape->scaling == SIGNED_STEPS ? steps + (float)shape->steps / 2
                : shape->scaling == ODD_STEPS  ? (steps * (float)shape->divisor - 1) / 2
                                               : steps;
        l->step = near(steps, across, 0, last);
        l->scale = u->unit * factor_of(shape, l->step);
    }
    lanes drop = (l->scale - wish->scale) * middle - wish->offset;
    if (shape->scaling == HALF_AND_DROP) {
        l->offset = -as_half(drop + l->scale * (zigzag(down) / 8));
    } else if (shape->scaling == STEPS_AND_DROP) {
        l->depth = near(drop * inverse(u->drop), down, 0, last);
        l->offset = -u->drop * l->depth;
    }
}

typedef enum effort { QUICK, THOROUGH, WITH_FEEDBACK } effort;

/* The scales and the offsets that a group tries. Feedback moves every value but the first, so that
 * the wish says less, and more tries gain more. */
static const struct {
    int across[3], down[3];
} tries[] = {
    /* clang-format off */
    [HALF_SCALE] =     {{1, 1, 24}, {1, 1, 1}},
    [HALF_AND_DROP] =  {{1, 1, 9},  {1, 1, 7}},
    [SIGNED_STEPS] =   {{2, 7, 13}, {1, 1, 1}},
    [STEPS_AND_DROP] = {{4, 7, 9},  {2, 5, 7}},
    [ODD_STEPS] =      {{2, 4, 5},  {1, 1, 1}},
    [E8M0_STEPS] =     {{2, 3, 3},  {1, 1, 1}},
    [E4M3_STEPS] =     {{3, 7, 11}, {1, 1, 1}},
    /* clang-format on */
};

/* Gives the best line, with its levels and their errors. */
static void settle_group(line *best, lanes *levels, lanes *errors, const group *g, const units *u,
                         const wishes *wanted, effort how) {
    const grid *shape = g->grid;
    int across = tries[shape->scaling].across[how], down = tries[shape->scaling].down[how];
    int sides = across > 1 && !(how == QUICK && book_of(shape)) ? side_count(shape) : 1;
    make_candidate(best, shape, u, &wanted->sides[0], 0, 0);
    best->loss = choose_levels(levels, errors, g, best);
    bool is_stale = false;
    for (int i = 1; i < sides * across * down; i++) {
        line l;
        lanes own_levels[MOST_VALUES], own_errors[MOST_VALUES];
        make_candidate(&l, shape, u, &wanted->sides[i % sides], i / sides / down, i / sides % down);
        l.loss = choose_levels(own_levels, own_errors, g, &l);
        int_lanes is_better = l.loss < best->loss;
        keep_better(best, &l);
        is_stale = !book_of(shape); /* a book's levels cost more to find again than to keep */
        for (int k = 0; !is_stale && k < shape->group; k++) {
            levels[k] = pick(is_better, own_levels[k], levels[k]);
            errors[k] = pick(is_better, own_errors[k], errors[k]);
        }
    }
    if (is_stale) {
        choose_levels(levels, errors, g, best);
    }
}

#endif
