/* Sums and extremes over a warp or a block. Every thread must call, and every thread gets the
 * result. */
#pragma once

#include "common.cuh"

struct Sum {
    template <class T> METHOD T operator()(T a, T b) const {
        return a + b;
    }
};

struct Greatest {
    template <class T> METHOD T operator()(T a, T b) const {
        return a > b ? a : b;
    }
    METHOD float operator()(float a, float b) const {
        return fmaxf(a, b);
    }
};

struct Union {
    METHOD u32 operator()(u32 a, u32 b) const {
        return a | b;
    }
};

template <class T> DEVICE T from_partner(T own, int gap) {
    return __shfl_xor_sync(ALL_LANES, own, gap);
}

/* Over each run of `LANES` lanes. A struct needs a from_partner of its own. */
template <class Join, int LANES = WARP, class T> DEVICE T over_lanes(T own) {
    UNROLLED for (int gap = LANES / 2; gap > 0; gap /= 2) {
        own = Join()(own, from_partner(own, gap));
    }
    return own;
}

/* It uses the first REDUCTION_BYTES of shared memory. T() must change no result. */
template <class Join, class T> DEVICE T over_block(T own) {
    own = over_lanes<Join>(own);
    if (blockDim.x == WARP) {
        return own;
    }
    T *of_warps = shared_memory<T>();
    __syncthreads();
    if (lane() == 0) {
        of_warps[warp()] = own;
    }
    __syncthreads();
    return over_lanes<Join>(lane() < blockDim.x / WARP ? of_warps[lane()] : T());
}

struct Scan {
    float before, total; /* the sums over the earlier threads, and over all */
};

DEVICE Scan scan_lanes(float own) {
    Scan scan = {0, own};
    UNROLLED for (int gap = 1; gap < WARP; gap *= 2) {
        float other = __shfl_xor_sync(ALL_LANES, scan.total, gap);
        scan.before += lane() & gap ? other : 0;
        scan.total += other;
    }
    return scan;
}

/* It uses shared memory as over_block does. */
DEVICE Scan scan_block(float own) {
    Scan scan = scan_lanes(own);
    float *of_warps = shared_memory<float>();
    __syncthreads();
    if (lane() == 0) {
        of_warps[warp()] = scan.total;
    }
    __syncthreads();
    float of_warp = lane() < blockDim.x / WARP ? of_warps[lane()] : 0;
    return {scan.before + over_lanes<Sum>(lane() < warp() ? of_warp : 0), over_lanes<Sum>(of_warp)};
}
