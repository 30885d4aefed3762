/* A part of a recurrence's state, for one token. */
#ifndef CPU_VECTOR_RECURRENCE_KERNELS_H
#define CPU_VECTOR_RECURRENCE_KERNELS_H

#include "functions.h"

static float IN_TIER(scan_row)(float *state, const float *decay, const float *b, const float *c,
                               float x, int64_t count) {
    vfloat sum = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat next = multiply_add(load(state + i), load(decay + i), load(b + i) * x);
        store(state + i, next);
        sum = multiply_add(next, load(c + i), sum);
    }
    return fold_lanes(sum, add_as_floats);
}

static void IN_TIER(scan_lanes)(const cpu_scan_block *block) {
    for (int64_t lane = 0; lane < CPU_SCAN_HEADS; lane += LANES) {
        vfloat step = softplus_of(load(block->dt + lane)), x = step * load(block->x + lane);
        vfloat sum = splat(0);
        for (int64_t i = 0, at = lane; i < block->size; i++, at += CPU_SCAN_HEADS) {
            vfloat decay = exp_of(step * load(block->a + at));
            vfloat next = multiply_add(load(block->state + at), decay, x * block->b[i]);
            store(block->state + at, next);
            sum = multiply_add(next, splat(block->c[i]), sum);
        }
        store(block->x + lane, sum);
    }
}

static void IN_TIER(mix_row)(float *results, float *state, const float *v, float r, float k,
                             float decay, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat old = load(state + i);
        store(results + i, multiply_add(old, splat(r), load(results + i)));
        store(state + i, multiply_add(old, splat(decay), load(v + i) * k));
    }
}

static void IN_TIER(sum_taps)(float *to, const float *filters, const float *x, int64_t taps) {
    enum { VECTORS = CPU_TAP_CHANNELS / LANES };
    vfloat sums[VECTORS] = {{0}};
    for (int64_t at = 0; at < taps * CPU_TAP_CHANNELS; at += CPU_TAP_CHANNELS) {
        UNROLLED for (int64_t v = 0; v < VECTORS; v++) {
            sums[v] =
                multiply_add(load(x + at + v * LANES), load(filters + at + v * LANES), sums[v]);
        }
    }
    UNROLLED for (int64_t v = 0; v < VECTORS; v++) {
        store(to + v * LANES, sums[v]);
    }
}

/* So many rows share their loads, and the sums across their lanes. */
enum { DELTA_ROWS = 8, UPDATED_ROWS = 4 };

/* Leaves the total of sums[r] in totals[r]. */
INLINE void total_rows(float *totals, const vfloat *sums, int rows) {
    vint lanes[DELTA_ROWS + LANES];
    UNROLLED for (int r = 0; r < rows; r++) {
        lanes[r] = (vint)sums[r];
    }
    if (rows == LANES) {
        store(totals, sum_each(lanes));
        return;
    }
    fold(lanes, rows, LANE_LEVELS, add_as_floats);
    memcpy(totals, lanes, rows * sizeof(float));
}

INLINE void probe_rows(float *probed, const cpu_delta_step *s, int64_t first, int rows) {
    const float *from = s->from + first * s->from_stride;
    vfloat sums[DELTA_ROWS] = {{0}};
    for (int64_t i = 0; i < s->length; i += LANES) {
        vfloat probe = load(s->probe + i);
        UNROLLED for (int r = 0; r < rows; r++) {
            sums[r] = multiply_add(load(from + r * s->from_stride + i), probe, sums[r]);
        }
    }
    total_rows(probed, sums, rows);
}

/* Leaves each new row times the query in the lanes of its sum. */
INLINE void update_rows(vfloat *sums, const float *probed, const cpu_delta_step *s, int64_t first,
                        int rows, bool erases) {
    const float *from = s->from + first * s->from_stride;
    float *to = s->to + first * s->length;
    vfloat written[UPDATED_ROWS];
    UNROLLED for (int r = 0; r < rows; r++) {
        float value = s->values[first + r];
        written[r] = splat(erases ? value : s->beta * (value - probed[r]));
        sums[r] = splat(0);
    }
    for (int64_t i = 0; i < s->length; i += LANES) {
        vfloat decay = load(s->decay + i), key = load(s->key + i), query = load(s->query + i);
        UNROLLED for (int r = 0; r < rows; r++) {
            vfloat next =
                multiply_add(written[r], key, load(from + r * s->from_stride + i) * decay);
            next = erases ? multiply_add(splat(probed[r]), load(s->erased + i), next) : next;
            store(to + r * s->length + i, next);
            sums[r] = multiply_add(next, query, sums[r]);
        }
    }
}

INLINE void delta_rows(const cpu_delta_step *s, int64_t first, int rows, bool erases) {
    const int updated = rows < UPDATED_ROWS ? rows : UPDATED_ROWS;
    float probed[DELTA_ROWS];
    vfloat sums[DELTA_ROWS];
    probe_rows(probed, s, first, rows);
    UNROLLED for (int r = 0; r < rows; r += updated) {
        update_rows(&sums[r], &probed[r], s, first + r, updated, erases);
    }
    total_rows(s->values + first, sums, rows);
}

INLINE void delta_all_rows(cpu_delta_step s, bool erases) {
    int64_t first = 0;
    for (; first + DELTA_ROWS <= s.rows; first += DELTA_ROWS) {
        delta_rows(&s, first, DELTA_ROWS, erases);
    }
    for (; first < s.rows; first++) {
        delta_rows(&s, first, 1, erases);
    }
}

static void IN_TIER(delta_step)(const cpu_delta_step *step) {
    if (step->erased) {
        delta_all_rows(*step, true);
    } else {
        delta_all_rows(*step, false);
    }
}

static void install_recurrences(cpu_kernels *kernels) {
    kernels->sum_taps = IN_TIER(sum_taps);
    kernels->delta_step = IN_TIER(delta_step);
    kernels->scan_row = IN_TIER(scan_row);
    kernels->scan_lanes = IN_TIER(scan_lanes);
    kernels->mix_row = IN_TIER(mix_row);
}

#endif
