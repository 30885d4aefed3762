/* Choosing a group's levels, once its scale and offset are given. */
#ifndef FORMATS_SEARCH_LEVELS_H
#define FORMATS_SEARCH_LEVELS_H

#include "formats/grid.h"
#include "formats/search/lanes.h"

#include <math.h>
#include <string.h>

/* Values that share a scale. */
typedef struct group {
    const grid *grid;
    const lanes *values, *weights;
    /* May be null. Value k gains feedback[j * stride + k] times the error of value j. */
    const float *feedback;
    int64_t stride;
} group;

/* value = scale * level + offset */
typedef struct line {
    lanes scale, offset;
    lanes shift;       /* 1 or -1, for SHIFTED_GROUPS */
    lanes step, depth; /* as they are stored */
    lanes loss;
} line;

/* Field by field, since clearing the whole takes longer than many a trial. */
LANE_INLINE void start_line(line *l, lanes shift) {
    l->scale = l->offset = each(0);
    l->step = l->depth = each(1);
    l->shift = shift;
    l->loss = each(INFINITY);
}

LANE_INLINE void keep_better(line *best, const line *other) {
    int_lanes is_better = other->loss < best->loss;
    best->scale = pick(is_better, other->scale, best->scale);
    best->offset = pick(is_better, other->offset, best->offset);
    best->shift = pick(is_better, other->shift, best->shift);
    best->step = pick(is_better, other->step, best->step);
    best->depth = pick(is_better, other->depth, best->depth);
    best->loss = pick(is_better, other->loss, best->loss);
}

LANE_INLINE const book *book_of(const grid *shape) {
    return shape->alphabet ? shape->alphabet->book : NULL;
}

LANE_INLINE int_lanes cell_of(lanes steps, float low, float high) {
    return to_whole(clamped(2 * (steps - low), 0, 2 * (high - low)));
}

LANE_INLINE lanes nearest_level(const alphabet *letters, lanes steps, float low, float high) {
    return letters ? looked_up(letters->levels, cell_of(steps, low, high))
                   : rounded(steps, low, high);
}

/* The cost of every half that a book's digits can spell. Returns their number. */
LANE_INLINE int price_halves(lanes *costs, const book *b, int base, const lanes *steps,
                             const lanes *weights) {
    int count = 1;
    costs[0] = each(0x1p-100f); /* no cost is subnormal, so none is flushed with its tag */
    for (int i = 0; i < (base == 3 ? 4 : 2); i++, count *= base) {
        for (int digit = base - 1; digit >= 0; digit--) {
            lanes miss = steps[i] - b->levels[digit], cost = weights[i] * miss * miss;
            UNROLLED
            for (int k = 0; k < count; k++) {
                costs[digit * count + k] = costs[k] + cost;
            }
        }
    }
    return count;
}

/* A cost carries the halves that it is of in its lowest bits, so that one minimum finds both. */
enum { TAG = 127 };

LANE_INLINE void spell_half(lanes *levels, const book *b, int base, int_lanes half) {
    for (int i = 0; i < (base == 3 ? 4 : 2); i++) {
        int_lanes rest = base == 3 ? half * 171 >> 9 : half >> 3;
        levels[i] = looked_up(b->levels, half - rest * base);
        half = rest;
    }
}

/* Tries every entry, for the price of one minimum each. Returns the least cost. */
LANE_INLINE lanes try_entries(lanes *levels, const book *b, int base, const lanes *steps,
                              const lanes *weights) {
    int half = base == 3 ? 4 : 2;
    lanes firsts[MOST_HALVES], seconds[MOST_HALVES];
    int count = price_halves(firsts, b, base, steps, weights);
    price_halves(seconds, b, base, steps + half, weights + half);
    int_lanes tag = {0};
    for (int h = 0; h < count; h++, tag += 1) {
        seconds[h] = (lanes)(((int_lanes)seconds[h] & ~TAG) | tag);
    }
    lanes best = each(INFINITY);
    tag = (int_lanes){0};
    for (int h = 0; h < count; h++, tag += TAG + 1) {
        const uint8_t *at = b->seconds + b->starts[h], *end = b->seconds + b->starts[h + 1];
        if (at == end) {
            continue;
        }
        lanes least = seconds[at[0]], other = seconds[end[-1]];
        for (at++; at + 1 < end; at += 2) {
            least = lesser(least, seconds[at[0]]);
            other = lesser(other, seconds[at[1]]);
        }
        least = lesser(least, other);
        int_lanes sum = (int_lanes)(firsts[h] + least) & ~(TAG << 7 | TAG);
        best = lesser(best, (lanes)(sum | tag | ((int_lanes)least & TAG)));
    }
    spell_half(levels, b, base, (int_lanes)best >> 7 & TAG);
    spell_half(levels + half, b, base, (int_lanes)best & TAG);
    return best;
}

static lanes nearest_entries(lanes *levels, const book *b, const lanes *steps,
                             const lanes *weights) {
    if (b->length == 8) {
        return try_entries(levels, b, 3, steps, weights);
    }
    lanes cost = {0};
    for (int i = 0; i < 8; i += 4) {
        cost += try_entries(levels + i, b, 8, steps + i, weights + i);
    }
    return cost;
}

static lanes shifted_levels(lanes *levels, const book *b, const lanes *steps, const lanes *weights,
                            lanes shift) {
    lanes moved[8];
    for (int i = 0; i < 8; i++) {
        moved[i] = steps[i] - shift;
    }
    lanes cost = nearest_entries(levels, b, moved, weights);
    for (int i = 0; i < 8; i++) {
        levels[i] += shift;
    }
    return cost;
}

/* Where the signs must be even, the value that loses least by it takes the wrong one. */
static void signed_levels(lanes *levels, const book *b, const lanes *steps, const lanes *weights) {
    int_lanes is_odd = {0};
    lanes least = each(INFINITY), signs[8], sizes[8];
    for (int i = 0; i < 8; i++) {
        is_odd ^= (int_lanes)steps[i] >> 31;
        lanes price = weights[i] * magnitude(steps[i]) + 0x1p-100f;
        least = lesser(least, (lanes)(((int_lanes)price & ~7) | i));
    }
    for (int i = 0; i < 8; i++) {
        int_lanes flips = is_odd & (((int_lanes)least & 7) == i) & -(b->signs == EVEN_SIGNS);
        signs[i] = signed_by(steps[i], (lanes)flips);
        sizes[i] = signed_by(steps[i], signs[i]);
    }
    nearest_entries(levels, b, sizes, weights);
    for (int i = 0; i < 8; i++) {
        levels[i] = signed_by(levels[i], signs[i]);
    }
}

/* Of 8 values. */
static void book_levels(lanes *levels, const book *b, const lanes *values, const lanes *weights,
                        const line *l) {
    lanes steps[8], others[8], factor = inverse(l->scale);
    for (int i = 0; i < 8; i++) {
        steps[i] = clamped(values[i] * factor, -1024, 1024);
    }
    if (b->signs == SHIFTED_GROUPS) {
        shifted_levels(levels, b, steps, weights, l->shift);
    } else if (b->signs == SHIFTED_ENTRIES) {
        lanes up = shifted_levels(levels, b, steps, weights, each(1));
        int_lanes is_down = shifted_levels(others, b, steps, weights, each(-1)) < up;
        for (int i = 0; i < 8; i++) {
            levels[i] = pick(is_down, others[i], levels[i]);
        }
    } else {
        signed_levels(levels, b, steps, weights);
    }
}

/* Without feedback. */
static void nearest_levels(lanes *restrict levels, const group *g, const line *l) {
    const alphabet *letters = g->grid->alphabet;
    const lanes *values = g->values;
    float low = (float)g->grid->low, high = (float)g->grid->high;
    lanes factor = inverse(l->scale), offset = l->offset;
    int length = g->grid->group;
    if (!letters) {
        for (int i = 0; i < length; i++) {
            levels[i] = nearest_level(NULL, (values[i] - offset) * factor, low, high);
        }
    } else if (!letters->book) {
        for (int i = 0; i < length; i++) {
            levels[i] = nearest_level(letters, values[i] * factor, low, high);
        }
    } else {
        for (int i = 0; i < length; i += 8) {
            book_levels(levels + i, letters->book, values + i, g->weights + i, l);
        }
    }
}

/* Carries the errors of 8 values, whose rows of feedback these are, into values `from` to `to` - 1.
 */
static void carry(lanes *restrict values, const lanes *restrict errors, const float *feedback,
                  int64_t stride, int64_t from, int64_t to) {
    for (int64_t k = from; k < to; k++) {
        lanes sum = values[k];
        UNROLLED
        for (int j = 0; j < 8; j++) {
            sum += errors[j] * feedback[j * stride + k];
        }
        values[k] = sum;
    }
}

/* Each value takes its level after the errors of those before it. A book chooses 8 at a time. */
static void levels_in_turn(lanes *restrict levels, lanes *restrict errors, const group *g,
                           const line *l) {
    const grid *shape = g->grid;
    const book *b = book_of(shape);
    lanes values[MOST_VALUES], factor = inverse(l->scale);
    memcpy(values, g->values, (size_t)shape->group * sizeof *values);
    for (int start = 0; start < shape->group; start += 8) {
        const float *rows = g->feedback + start * g->stride;
        lanes *own = values + start;
        if (b) {
            book_levels(levels + start, b, own, g->weights + start, l);
        }
        UNROLLED
        for (int i = 0; i < 8; i++) {
            lanes value = own[i];
            UNROLLED
            for (int j = 0; j < i; j++) {
                value += errors[start + j] * rows[j * g->stride + start + i];
            }
            if (!b) {
                levels[start + i] = nearest_level(shape->alphabet, (value - l->offset) * factor,
                                                  (float)shape->low, (float)shape->high);
            }
            errors[start + i] = value - (l->scale * levels[start + i] + l->offset);
        }
        carry(values, errors + start, rows, g->stride, start + 8, shape->group);
    }
}

/* Returns the weighted sum of the errors' squares. */
static lanes choose_levels(lanes *restrict levels, lanes *restrict errors, const group *g,
                           const line *l) {
    if (g->feedback) {
        levels_in_turn(levels, errors, g, l);
    } else {
        nearest_levels(levels, g, l);
    }
    lanes loss = {0};
    for (int i = 0; i < g->grid->group; i++) {
        if (!g->feedback) {
            errors[i] = g->values[i] - (l->scale * levels[i] + l->offset);
        }
        loss += g->weights[i] * errors[i] * errors[i];
    }
    return loss;
}

#endif
