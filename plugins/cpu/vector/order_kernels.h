/* The parts of sorting and selecting that go lane by lane. */
#ifndef CPU_VECTOR_ORDER_KERNELS_H
#define CPU_VECTOR_ORDER_KERNELS_H

#include "functions.h"

INLINE void store_int(int32_t *to, vint x) {
    memcpy(to, &x, sizeof x);
}

static void IN_TIER(make_keys)(int32_t *keys, const float *x, int64_t count, uint32_t order) {
    const int32_t flip = order == TENON_ASCENDING ? INT32_MIN : 0;
    for (int64_t i = 0; i < count; i += LANES) {
        vint bits = (vint)(i + LANES <= count ? load(x + i) : load_part(x + i, count - i, NAN));
        vint magnitude = bits & INT32_MAX, is_negative = (bits ^ flip) >> 31;
        vint is_nan = magnitude > 0x7f800000;
        store_int(keys + i,
                  (((magnitude ^ is_negative) - is_negative) & ~is_nan) | (is_nan & INT32_MIN));
    }
}

static void IN_TIER(find_peaks)(int32_t *peaks, const int32_t *keys, int64_t width, int64_t runs) {
    memcpy(peaks, keys, width * sizeof *keys);
    for (const int32_t *run = keys + width; run < keys + runs * width; run += width) {
        for (int64_t i = 0; i < width; i += LANES) {
            store_int(peaks + i, larger_int(load_int(peaks + i), load_int(run + i)));
        }
    }
}

INLINE bool reaches(const int32_t *keys, int vectors, int32_t least) {
    vint peaks[2] = {load_int(keys)};
    UNROLLED for (int64_t v = 1; v < vectors; v++) {
        peaks[0] = larger_int(peaks[0], load_int(keys + v * LANES));
    }
    fold(peaks, 1, LANE_LEVELS, larger_int);
    return peaks[0][0] >= least;
}

static int64_t IN_TIER(collect)(int32_t *keys, int32_t *places, int64_t count, int32_t least) {
    enum { VECTORS = 4, STEP = VECTORS * LANES };
    int64_t kept = 0;
    for (int64_t start = 0; start < count; start += STEP) {
        int64_t end = start + STEP < count ? start + STEP : count;
        if (end - start == STEP && !reaches(keys + start, VECTORS, least)) {
            continue;
        }
        for (int64_t i = start; i < end; i++) {
            int32_t key = keys[i];
            keys[kept] = key;
            places[kept] = (int32_t)i;
            kept += key >= least;
        }
    }
    return kept;
}

/* A comparison gives -1 where it holds. An equal key is before a later one. */
static void IN_TIER(rank_keys)(int32_t *ranks, const int32_t *keys, int64_t count) {
    for (int64_t first = 0; first < count; first += LANES) {
        vint own = load_int(keys + first), rank = splat_int((int32_t)first);
        int64_t i = 0;
        for (; i < first; i++) {
            rank += own > keys[i];
        }
        for (; i < first + LANES && i < count; i++) {
            rank -= (own < keys[i]) | ((own == keys[i]) & (lane_numbers() > (int32_t)(i - first)));
        }
        for (; i < count; i++) {
            rank -= own < keys[i];
        }
        store_int(ranks + first, rank);
    }
}

static void install_order(cpu_kernels *kernels) {
    kernels->order = (cpu_order_kernels){IN_TIER(make_keys), IN_TIER(find_peaks), IN_TIER(collect),
                                         IN_TIER(rank_keys)};
}

#endif
