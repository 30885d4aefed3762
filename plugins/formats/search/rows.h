/* The search's walk over rows, a block at a time. The groups' wishes fix the block's unit, and then
 * each group is settled in turn. */
#ifndef FORMATS_SEARCH_ROWS_H
#define FORMATS_SEARCH_ROWS_H

#include "formats/half.h"
#include "formats/search.h"
#include "formats/search/scales.h"

/* One block of each lane's row. Its values are in the order of the search. */
typedef struct lane_block {
    const search_task *task;
    int64_t first_row, start;
    units units;
    lanes shrinkage; /* what the values were divided by */
    line lines[MOST_GROUPS];
    lanes values[MOST_VALUES], weights[MOST_VALUES], levels[MOST_VALUES], errors[MOST_VALUES];
} lane_block;

static bool is_valid_order(const search_task *task) {
    int runs = task->grid->block / ORDER_RUN;
    for (int64_t at = 0; task->order && at < task->length / ORDER_RUN; at += runs) {
        const int32_t *own = task->order + at;
        unsigned seen = 0;
        for (int r = 0; r < runs; r++) {
            if (own[r] < 0 || own[r] >= task->length / ORDER_RUN ||
                own[r] / runs != own[0] / runs) {
                return false;
            }
            seen |= 1u << own[r] % runs;
        }
        if (seen + 1 != 1u << runs) {
            return false;
        }
    }
    return true;
}

LANE_INLINE int64_t place_of(const search_task *task, int64_t turn) {
    return task->order ? (int64_t)task->order[turn / ORDER_RUN] * ORDER_RUN : turn;
}

/* Lanes past the last row repeat it. Returns whether every value is finite. */
static bool load_values(lanes *values, const search_task *task, int64_t first_row, int64_t start,
                        int64_t count) {
    const float *rows[SEARCH_LANES];
    for (int lane = 0; lane < SEARCH_LANES; lane++) {
        int64_t row = first_row + lane < task->rows ? first_row + lane : task->rows - 1;
        rows[lane] = (const float *)(task->from + row * task->from_stride);
    }
    int_lanes faults = {0};
    for (int64_t done = 0; done < count; done += ORDER_RUN) {
        int64_t place = place_of(task, start + done);
        for (int i = 0; i < ORDER_RUN; i++) {
            lanes value = {0};
            UNROLLED
            for (int lane = 0; lane < SEARCH_LANES; lane++) {
                value[lane] = rows[lane][place + i];
            }
            faults |= ((int_lanes)value & 0x7f800000) == 0x7f800000;
            values[done + i] = value;
        }
    }
    int32_t any = 0;
    for (int lane = 0; lane < SEARCH_LANES; lane++) {
        any |= faults[lane];
    }
    return !any;
}

/* Within a block only their ratios count. The floor keeps every value in the sums. */
static void load_weights(lanes *weights, const float *importance, int count) {
    float most = 0;
    for (int i = 0; importance && i < count; i++) {
        most = importance[i] > most ? importance[i] : most;
    }
    for (int i = 0; i < count; i++) {
        weights[i] =
            importance && most > 0 ? clamped(each(importance[i] / most), 0x1p-30f, 1) : each(1);
    }
}

/* An importance knows nothing of how inputs go together, and the errors of clipping all point one
 * way. Large values therefore count for more, and most in the K types, whose many scales clip most.
 */
static void stress_large_values(lane_block *b) {
    const grid *shape = b->task->grid;
    int count = shape->block;
    float stress = shape->group < count && !shape->alphabet ? 0.5f : 0.15f;
    lanes squares = {0};
    for (int i = 0; i < count; i++) {
        squares += b->values[i] * b->values[i];
    }
    lanes factor = inverse(squares) * (stress * (float)count);
    for (int i = 0; i < count; i++) {
        b->weights[i] *= 1 + factor * b->values[i] * b->values[i];
    }
}

/* An E8M0 block is searched at the exponent that puts its largest magnitude between 4 and 8.
 * Another shrinks if it is far beyond what an f16 scale can reach. So no sum of squares overflows.
 */
static void bring_into_range(lane_block *b, const lanes *values) {
    const grid *shape = b->task->grid;
    lanes largest = {0}, doubling = each(1);
    for (int i = 0; i < shape->block; i++) {
        largest = greater(magnitude(values[i]), largest);
    }
    lanes gain = 0x1p30f / greater(largest, each(0x1p30f));
    b->units = (units){each(0), each(0)};
    b->shrinkage = each(1);
    if (shape->scaling == E8M0_STEPS) { /* the whole gain may be 2^128 */
        b->units.unit = clamped(to_real((int_lanes)largest >> 23) - 2, 0, LAST_E8M0);
        gain = (lanes)((254 - to_whole(b->units.unit)) << 23);
        doubling = each(2);
        b->shrinkage = 0.5f / gain;
    }
    for (int i = 0; i < shape->block; i++) {
        b->values[i] = clamped(values[i] * gain * doubling, -0x1p30f, 0x1p30f);
    }
}

/* The best f16 for one of the block's fields, whose values are its multiples by `factors`. */
static lanes refit_field(lane_block *b, lanes field, const lanes *factors) {
    lanes pull = {0}, squares = {0};
    for (int i = 0; i < b->task->grid->block; i++) {
        pull += b->weights[i] * factors[i] * b->errors[i];
        squares += b->weights[i] * factors[i] * factors[i];
    }
    lanes better = as_half(field + pull * inverse(squares));
    for (int i = 0; i < b->task->grid->block; i++) {
        b->errors[i] -= (better - field) * factors[i];
    }
    return better;
}

static void refit_units(lane_block *b) {
    const grid *shape = b->task->grid;
    lanes factors[MOST_VALUES];
    for (int i = 0, g = 0; i < shape->block; g++) {
        for (int k = 0; k < shape->group; k++, i++) {
            factors[i] = factor_of(shape, b->lines[g].step) * b->levels[i];
        }
    }
    b->units.unit = refit_field(b, b->units.unit, factors);
    if (has_offsets(shape)) {
        for (int i = 0, g = 0; i < shape->block; g++) {
            for (int k = 0; k < shape->group; k++, i++) {
                factors[i] = -b->lines[g].depth;
            }
        }
        b->units.drop = refit_field(b, b->units.drop, factors);
    }
}

static group group_at(const lane_block *b, int start) {
    const search_task *task = b->task;
    int64_t stride = task->feedback_stride;
    return (group){task->grid, b->values + start, b->weights + start,
                   task->feedback ? task->feedback + (b->start + start) * (stride + 1) : NULL,
                   stride};
}

static void search_block(lane_block *b) {
    const search_task *task = b->task;
    const grid *shape = task->grid;
    effort how = task->feedback ? WITH_FEEDBACK : task->importance ? THOROUGH : QUICK;
    int count = shape->block / shape->group;
    if (how == THOROUGH) {
        stress_large_values(b);
    }
    wishes all[MOST_GROUPS];
    for (int g = 0; g < count; g++) {
        group own = group_at(b, g * shape->group);
        if (shape->scaling == E8M0_STEPS) {
            all[g] = (wishes){0};
        } else {
            find_wishes(&all[g], &own, how == THOROUGH);
        }
    }
    choose_units(&b->units, shape, all);
    for (int g = 0, start = 0; g < count; g++, start += shape->group) {
        group own = group_at(b, start);
        if (own.feedback && g > 0) {
            find_wishes(&all[g], &own, false);
        }
        settle_group(&b->lines[g], b->levels + start, b->errors + start, &own, &b->units, &all[g],
                     how);
        for (int i = 0; own.feedback && i < shape->group; i += 8) {
            carry(b->values + start, b->errors + start + i, own.feedback + i * own.stride,
                  own.stride, shape->group, shape->block - start);
        }
    }
    if (shape->scaling == HALF_SCALE || shape->scaling == HALF_AND_DROP) {
        b->units = (units){b->lines[0].scale, -b->lines[0].offset};
    }
    if (!task->feedback && shape->scaling < E8M0_STEPS) {
        refit_units(b);
    }
}

static void store_block(const lane_block *b) {
    const search_task *task = b->task;
    const grid *shape = task->grid;
    fit fits[SEARCH_LANES];
    for (int start = 0; start < shape->block; start += ORDER_RUN) {
        int place = (int)(place_of(task, b->start + start) % shape->block);
        for (int i = 0; i < ORDER_RUN; i++) {
            lanes level = b->levels[start + i] - (float)shape->low;
            int_lanes codes = to_whole(shape->alphabet ? 2 * level : level);
            UNROLLED
            for (int lane = 0; lane < SEARCH_LANES; lane++) {
                fits[lane].codes[place + i] =
                    shape->alphabet ? shape->alphabet->codes[codes[lane]] : (uint8_t)codes[lane];
            }
        }
        for (int i = 0; i < ORDER_RUN; i += shape->group) {
            const line *l = &b->lines[(start + i) / shape->group];
            int g = (place + i) / shape->group;
            for (int lane = 0; lane < SEARCH_LANES; lane++) {
                fits[lane].steps[g] = (uint8_t)l->step[lane];
                fits[lane].depths[g] = (uint8_t)l->depth[lane];
            }
        }
    }
    char *to = task->to + place_of(task, b->start) / shape->block * (int64_t)shape->block_bytes;
    for (int lane = 0; lane < SEARCH_LANES && b->first_row + lane < task->rows; lane++) {
        fits[lane].unit = float_to_half(b->units.unit[lane]);
        fits[lane].drop = float_to_half(b->units.drop[lane]);
        shape->store(to + (b->first_row + lane) * task->to_stride, &fits[lane]);
    }
}

static void carry_onward(lane_block *b, lanes *row) {
    const search_task *task = b->task;
    int length = task->grid->block;
    for (int i = 0; i < length; i++) {
        b->errors[i] *= b->shrinkage;
    }
    for (int i = 0; i < length; i += 8) {
        carry(row, b->errors + i, task->feedback + (b->start + i) * task->feedback_stride,
              task->feedback_stride, b->start + length, task->length);
    }
}

static tenon_status search_in_lanes(const search_task *task) {
    int length = task->grid->block;
    if (!is_valid_order(task)) {
        return TENON_OUT_OF_RANGE;
    }
    alphabets_fill();
    lane_block b;
    b.task = task;
    lanes *row = task->feedback ? task->spare : NULL;
    for (b.first_row = 0; b.first_row < task->rows; b.first_row += SEARCH_LANES) {
        if (row && !load_values(row, task, b.first_row, 0, task->length)) {
            return TENON_NOT_FINITE;
        }
        for (b.start = 0; b.start < task->length; b.start += length) {
            if (!row && !load_values(b.values, task, b.first_row, b.start, length)) {
                return TENON_NOT_FINITE;
            }
            bring_into_range(&b, row ? row + b.start : b.values);
            load_weights(b.weights, task->importance ? task->importance + b.start : NULL, length);
            search_block(&b);
            store_block(&b);
            if (row) {
                carry_onward(&b, row);
            }
        }
    }
    return TENON_OK;
}

#endif
