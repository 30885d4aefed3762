/* Columns in which a few huge values would take all 8 bits from their neighbours. Real models have
 * them, at 100 to 10,000 times the rest. */
#ifndef CPU_VECTOR_OUTLIERS_H
#define CPU_VECTOR_OUTLIERS_H

#include "quantizer.h"

/* A column is split if the peaks that set its scales are, in root mean square, this many times its
 * typical size. Rounding then errs by about 7% of an ordinary value. */
enum { OUTLIER_RATIO = 18 };

/* The geometric mean of the largest of each eight values, zeros aside, which a few outliers hardly
 * move. A float's bits serve as its logarithm. `*peak` gets the largest of all. */
INLINE float typical_size(const float *x, int64_t count, float *peak) {
    enum { COMPARED = 8, COARSENESS = 16 };
    float padded[SPAN];
    vint peaks = splat_int(0);
    vfloat logarithms = splat(0), counted = splat(0);
    for (int64_t start = 0; start < count; start += SPAN) {
        const float *values = span_at(x, start, count, padded);
        vint sums = splat_int(0), zeros = splat_int(0);
        UNROLLED for (int64_t at = 0; at < SPAN; at += (int64_t)COMPARED * LANES) {
            vint largest = load_int(values + at) & INT32_MAX;
            UNROLLED for (int64_t i = 1; i < COMPARED; i++) {
                largest = larger_int(largest, load_int(values + at + i * LANES) & INT32_MAX);
            }
            peaks = larger_int(peaks, largest);
            sums += largest >> COARSENESS;
            zeros += largest == 0;
        }
        logarithms += to_float(sums);
        counted += to_float(zeros + SPAN / COMPARED / LANES);
    }
    *peak = fold_lanes((vfloat)peaks, larger_int);
    float groups = fold_lanes(counted, add_as_floats);
    int32_t mean = (int32_t)(fold_lanes(logarithms, add_as_floats) / (groups > 0 ? groups : 1));
    return ((vfloat)shift_left(splat_int(mean), COARSENESS))[0];
}

/* The mean square of the peaks that set the scales, in units of `peak`. */
INLINE float scale_energy(const float *x, int64_t count, float peak, bool each) {
    float padded[SPAN], inverses[SPAN / 32], sum = 0;
    column_span found;
    for (int64_t start = 0; start < count; start += SPAN) {
        find_scales(&found, inverses, span_at(x, start, count, padded), each);
        for (int64_t run = 0; run < SPAN / 32 && start + 32 * run < count; run++) {
            float share = found.scales[run] * 127 / peak;
            sum += share * share;
        }
    }
    return sum * 32 / (float)count;
}

INLINE bool split_column(float *coarse, float *remainder, const float *x, int64_t count,
                         bool each) {
    float peak, bar = OUTLIER_RATIO * typical_size(x, count, &peak);
    if (!(peak > bar && peak < 0x1p127f) ||
        scale_energy(x, count, peak, each) <= bar / peak * (bar / peak)) {
        return false;
    }
    float padded[SPAN], inverses[SPAN / 32];
    column_span found;
    for (int64_t start = 0; start < count; start += SPAN) {
        find_scales(&found, inverses, span_at(x, start, count, padded), each);
        for (int64_t at = 0; at < SPAN && start + at < count; at += LANES) {
            vfloat values = load(x + start + at);
            vfloat kept = to_float(nearest_int(values * inverses[at / 32])) * found.scales[at / 32];
            store(coarse + start + at, kept);
            store(remainder + start + at, values - kept);
        }
    }
    return true;
}

static bool IN_TIER(split_by_32)(float *coarse, float *remainder, const float *x, int64_t count) {
    return split_column(coarse, remainder, x, count, true);
}

static bool IN_TIER(split_by_span)(float *coarse, float *remainder, const float *x, int64_t count) {
    return split_column(coarse, remainder, x, count, false);
}

#endif
