/* CUDA's warps on AMD's cards, and the counterpart of cuda/kernels/nvidia.cuh. A wave of 64 is two
 * warps, which meet only in a square. */
#pragma once

#include <amdgcn.cuh>

constexpr bool BARRIERS_AWAIT_STORES = false;

FACT uint32_t wave_lanes() {
    return architecture() < 0x1000 ? 64 : 32;
}

template <class T> DEVICE T from_lane_of_wave(T value, uint32_t source) {
    uint32_t words[sizeof value / 4];
    __builtin_memcpy(words, &value, sizeof value);
    UNROLLED for (uint32_t &word : words) {
        word = ds_bpermute(source, word);
    }
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

/* 0, or 32 for the second warp of a wave. */
DEVICE uint32_t start_of_warp() {
    return threadIdx.x % wave_lanes() / 32 * 32;
}

/* A gap of 32 reaches the wave's other warp. */
template <class T> DEVICE T __shfl_xor_sync(uint32_t, T value, int gap) {
    return from_lane_of_wave(value, threadIdx.x % wave_lanes() ^ gap);
}

template <class T> DEVICE T __shfl_sync(uint32_t, T value, int source) {
    return from_lane_of_wave(value, start_of_warp() + (source & 31));
}

DEVICE uint32_t __ballot_sync(uint32_t, bool vote) {
    return (uint32_t)(wave_ballot(vote) >> start_of_warp());
}

DEVICE uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    uint32_t pairs = (selectors & 0x77) | (selectors & 0x7700) << 8;
    return v_perm(high, low, (pairs | pairs << 4) & 0x07070707);
}

DEVICE uint32_t to_f16_pair(float low, float high) {
    return to_f16(low) | to_f16(high) << 16;
}

/* No instruction multiplies shorts by bytes, so a code is 256 times one signed byte plus another.
 */
struct ShortDot {
    int low = 0, high = 0;

    static METHOD uint2 arranged(uint2 shorts) {
        uint32_t lows = __byte_perm(shorts.x, shorts.y, 0x6420),
                 highs = __byte_perm(shorts.x, shorts.y, 0x7531);
        return {lows, ((highs & 0x7f7f7f7f) + (lows >> 7 & 0x01010101)) ^ (highs & 0x80808080)};
    }

    METHOD void add(uint2 codes, uint32_t bytes) {
        low = __dp4a((int)codes.x, (int)bytes, low);
        high = __dp4a((int)codes.y, (int)bytes, high);
    }

    METHOD int total() const {
        return low + 256 * high;
    }
};
