/* Volta's answers for squares.cuh. Its tensor cores take only f16. */
#pragma once

#include "common.cuh"

DEVICE constexpr u32 team_lanes() {
    return WARP;
}

DEVICE u32 team_start() {
    return threadIdx.x - lane();
}

DEVICE void sync_team() {
    __syncwarp();
}

DEVICE constexpr bool has_unit_for(u32 type) {
    return type == TENON_TYPE_F16;
}

DEVICE constexpr u32 depth_sharers() {
    return 1;
}

DEVICE constexpr bool lanes_have_one_column() {
    return false;
}

DEVICE constexpr bool interleaves_rows() {
    return false;
}

DEVICE u32 line_of_lane(bool is_column) {
    return lane() % 4 + lane() / 16 * 4 + (lane() & (is_column ? 8 : 4) ? 8 : 0);
}

template <u32 TYPE, class Sum>
DEVICE void add_on_unit(Sum c[8], const uint4 a[2], const uint4 b[2], u32 depth) {
    if constexpr (TYPE == TENON_TYPE_F16) {
        UNROLLED for (u32 i = 0; i < 4; i++) {
            if (i / 2 < depth) {
                mma_m8n8k4_f16(c, half_of(a[i / 2], i % 2), half_of(b[i / 2], i % 2));
            }
        }
    }
}

template <u32 TYPE, class Sum> DEVICE Sum add_words(u32 a, u32 b, Sum sum) {
    if constexpr (TYPE == TENON_TYPE_I8) {
        return __dp4a((int)a, (int)b, sum);
    } else {
        return fmaf(from_f16(a >> 16), from_f16(b >> 16), fmaf(from_f16(a), from_f16(b), sum));
    }
}
