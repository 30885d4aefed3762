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

/* Over each run of `LANES` lanes. */
template <class Join, int LANES = WARP, class T> DEVICE T over_lanes(T own) {
    UNROLLED for (int gap = LANES / 2; gap > 0; gap /= 2) {
        own = Join()(own, __shfl_xor_sync(ALL_LANES, own, gap));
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
