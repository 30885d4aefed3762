/* The softmax of one part of attention's keys, and the merging of parts. Each comes for a tile,
 * whose rows are lanes, and for one row, whose keys or values are. The two round alike. */
#ifndef CPU_VECTOR_SOFTMAX_PARTS_H
#define CPU_VECTOR_SOFTMAX_PARTS_H

#include "functions.h"

#include <float.h>
#include <math.h>

static void IN_TIER(soften_row)(float *scores, int64_t keys, const cpu_softmax *part) {
    for (; keys % LANES; keys++) {
        scores[keys] = -INFINITY;
    }
    vfloat peaks = splat(-FLT_MAX), totals = splat(0);
    for (int64_t key = 0; key < keys; key += LANES) {
        peaks = larger(load(scores + key), peaks);
    }
    float peak = *part->peak = fold_lanes(peaks, larger_as_floats);
    for (int64_t key = 0; key < keys; key += LANES) {
        vfloat weights = exp_of(load(scores + key) - peak);
        store(scores + key, weights);
        totals += weights;
    }
    *part->total = fold_lanes(totals, add_as_floats);
}

static void IN_TIER(soften_tile)(float *scores, int64_t keys, const cpu_softmax *part) {
    vfloat peaks[TILE_VECTORS], totals[LANES][TILE_VECTORS] = {{{0}}};
    UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        peaks[v] = splat(-FLT_MAX);
    }
    for (const float *s = scores; s < scores + keys * TILE_ROWS; s += TILE_ROWS) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            peaks[v] = larger(load(s + v * LANES), peaks[v]);
        }
    }
    for (uint64_t key = 0; key < (uint64_t)keys; key++, scores += TILE_ROWS) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            vfloat weights = exp_of(load(scores + v * LANES) - peaks[v]);
            store(scores + v * LANES, weights);
            totals[key % LANES][v] += weights;
        }
    }
    for (int64_t v = 0; v < TILE_VECTORS; v++) {
        for (int gap = 1; gap < LANES; gap *= 2) {
            for (int lane = 0; lane < LANES; lane += 2 * gap) {
                totals[lane][v] += totals[lane + gap][v];
            }
        }
        store(part->peak + v * LANES, peaks[v]);
        store(part->total + v * LANES, totals[0][v]);
    }
}

/* What the earlier sums and a part's are multiplied by, at their common peak. */
typedef struct merging {
    vfloat peak, earlier, later;
} merging;

INLINE merging start_merging(vfloat earlier_peak, vfloat later_peak) {
    vfloat peak = larger(later_peak, earlier_peak);
    return (merging){peak, exp_of(earlier_peak - peak), exp_of(later_peak - peak)};
}

INLINE vfloat merged(merging by, vfloat earlier, vfloat later) {
    return multiply_add(later, by.later, earlier * by.earlier);
}

static void IN_TIER(merge_row)(const cpu_softmax *all, const cpu_softmax *part, int64_t length) {
    merging by = start_merging(splat(*all->peak), splat(*part->peak));
    *all->peak = by.peak[0];
    *all->total = merged(by, splat(*all->total), splat(*part->total))[0];
    for (int64_t i = 0; i < length; i += LANES) {
        store(all->sums + i, merged(by, load(all->sums + i), load(part->sums + i)));
    }
}

static void IN_TIER(merge_tile)(const cpu_softmax *all, const cpu_softmax *part, int64_t length) {
    for (int64_t at = 0; at < TILE_ROWS; at += LANES) {
        merging by = start_merging(load(all->peak + at), load(part->peak + at));
        store(all->peak + at, by.peak);
        store(all->total + at, merged(by, load(all->total + at), load(part->total + at)));
        for (int64_t i = at; i < length * TILE_ROWS; i += TILE_ROWS) {
            store(all->sums + i, merged(by, load(all->sums + i), load(part->sums + i)));
        }
    }
}

#endif
