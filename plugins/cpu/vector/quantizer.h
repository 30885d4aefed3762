/* Columns rounded to 8 bits, for quantized weights. */
#ifndef CPU_VECTOR_QUANTIZER_H
#define CPU_VECTOR_QUANTIZER_H

#include "primitives.h"

enum { SPAN = 256 };

/* Where wide codes are slow, those below 64 do better as narrow ones in short groups. */
#ifdef HAS_SIGNS_APART
enum { LEAST_GROUP = 8 };
#else
enum { LEAST_GROUP = 16 };
#endif

/* How weights meet a column. A group is the run of values that one integer sum covers. */
typedef struct layout {
    int group;         /* from LEAST_GROUP to 32 */
    bool float_scales; /* each group has a float scale; otherwise a small integer factor */
    bool wide;         /* the codes are for dot_add_wide. Others, less their offset, are within
                          ±512 / group: a half of a sum cannot overflow */
    bool offset;       /* the codes exceed their values by a constant */
    bool mins;         /* each group also adds a constant to its values */
    void (*quantize)(void *to, size_t step, const float *x, int64_t n, int32_t offset, int side);
    void (*gemm)(const cpu_gemm *call);
} layout;

/* With float scales, each 32 values have a scale of their own; otherwise the span has one. */
typedef struct column_span {
    int8_t codes[SPAN];
    int32_t
        starts[SPAN / LEAST_GROUP]; /* for each group, the running sum that cancels the offset */
    float scales[SPAN / 32];
    union { /* of each group, for the mins */
        float values[SPAN / 32];
        int16_t codes[SPAN / 16];
    } sums;
#ifdef COLUMN_EXTRA_WORDS
    float extra[COLUMN_EXTRA_WORDS]; /* the panels' own */
#endif
} column_span;

/* Codes and their sums are in the order of a lane's bytes and halves. */
INLINE int code_of(const column_span *x, int index) {
    return x->codes[index ^ 3 * CPU_IS_BIG_ENDIAN];
}

INLINE int sum_place(int group) {
    return group ^ CPU_IS_BIG_ENDIAN;
}

/* The panels' chance to put a finished span in the order that their GEMM reads. `side` is as in
 * cpu_column_form. */
INLINE void arrange_span(column_span *x, int side, layout shape);

/* Leaves each 32 values' scale in `to`, and what to multiply them by in `inverses`. A NaN or an
 * infinity gets into the scale, and so into the results. */
INLINE void find_scales(column_span *to, float *inverses, const float *x, bool each) {
    enum { RUNS = SPAN / 32, SCALE_VECTORS = (RUNS + LANES - 1) / LANES };
    vint peaks[RUNS];
    UNROLLED for (int64_t run = 0; run < RUNS; run++) {
        peaks[run] = (vint)splat(0x1p-119f); /* so that the inverse is finite */
        UNROLLED for (int64_t i = 0; i < 32; i += LANES) {
            peaks[run] = larger_int(peaks[run], load_int(x + run * 32 + i) & INT32_MAX);
        }
    }
    if (each) {
        fold(peaks, RUNS, LANE_LEVELS, larger_int);
    } else {
        UNROLLED for (int run = 1; run < RUNS; run++) {
            peaks[0] = larger_int(peaks[0], peaks[run]);
        }
        fold(peaks, 1, LANE_LEVELS, larger_int);
        peaks[0] = peaks[1] = splat_int(peaks[0][0]);
    }
    vfloat scales[SCALE_VECTORS], reciprocals[SCALE_VECTORS];
    UNROLLED for (int i = 0; i < SCALE_VECTORS; i++) {
        scales[i] = (vfloat)peaks[i] * (1.0f / 127);
        reciprocals[i] = 127.0f / (vfloat)peaks[i];
    }
    memcpy(to->scales, scales, sizeof to->scales);
    memcpy(inverses, reciprocals, sizeof to->scales);
}

enum { SPAN_VECTORS = SPAN / VECTOR_BYTES };

/* For each group, the running sum of its codes times `weight`. */
INLINE void sum_groups(vint sums[SPAN_VECTORS], const vint *codes, int32_t weight, int group) {
    UNROLLED for (int i = 0; i < SPAN_VECTORS; i++) {
        sums[i] = dot_add(splat_int(0), (vint)((vbyte){0} + (uint8_t)weight), codes[i]);
    }
    fold(sums, SPAN_VECTORS, __builtin_ctz(group / 4), dot_join);
}

/* Each half of a start must cancel the offset in its own half of the sum, or that half overflows.
 * dot_add joins bytes 0 and 1 of a lane in one half, but dot_add_group joins 0 and 2. */
INLINE vint paired_as_in_dots(vint bytes) {
#ifdef HAS_DOT_ADD_GROUP
    return (bytes & ~0xffff00) | (bytes >> 8 & 0xff00) | (shift_left(bytes, 8) & 0xff0000);
#else
    return bytes;
#endif
}

INLINE void quantize_span(column_span *to, const float *x, int32_t offset, layout shape) {
    float inverses[SPAN / 32];
    find_scales(to, inverses, x, shape.float_scales);
    vint codes[SPAN_VECTORS], sums[SPAN_VECTORS];
    UNROLLED for (int64_t i = 0; i < SPAN_VECTORS; i++) {
        vint rounded[4];
        UNROLLED for (int64_t k = 0; k < 4; k++) {
            int64_t at = (4 * i + k) * LANES;
            rounded[k] = nearest_int(load(x + at) * inverses[at / 32]);
        }
        codes[i] = to_bytes(rounded);
    }
    memcpy(to->codes, codes, sizeof codes);
    if (shape.mins) {
        const int groups = SPAN / shape.group, vectors = (groups + LANES - 1) / LANES;
        int32_t totals[SPAN / 16 + LANES];
        sum_groups(sums, codes, 1, shape.group);
        UNROLLED for (int64_t i = 0; i < vectors; i++) {
            store(totals + i * LANES, (vfloat)dot_total(sums[i]));
        }
        for (int g = 0; g < groups; g++) {
            if (shape.float_scales) {
                to->sums.values[g] = (float)totals[g] * to->scales[g];
            } else {
                to->sums.codes[sum_place(g)] = (int16_t)totals[g];
            }
        }
    }
    if (shape.offset) {
        UNROLLED for (int i = 0; i < SPAN_VECTORS; i++) {
            codes[i] = paired_as_in_dots((vint) - (vbyte)codes[i]);
        }
        sum_groups(sums, codes, offset, shape.group);
        memcpy(to->starts, sums, SPAN / shape.group * sizeof(int32_t));
    }
}

/* A whole span, padded with zeros if it is the last. */
INLINE const float *span_at(const float *x, int64_t start, int64_t count, float padded[SPAN]) {
    if (count - start >= SPAN) {
        return x + start;
    }
    memset(padded, 0, SPAN * sizeof *padded);
    return memcpy(padded, x + start, (count - start) * sizeof *x);
}

INLINE void quantize_column(char *to, size_t span_stride, const float *x, int64_t count,
                            int32_t offset, int side, layout shape) {
    float padded[SPAN];
    for (int64_t start = 0; start < count; start += SPAN, to += span_stride) {
        quantize_span((column_span *)to, span_at(x, start, count, padded), offset, shape);
        arrange_span((column_span *)to, side, shape);
    }
}

#endif
