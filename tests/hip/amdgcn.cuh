/* In place of plugins/hip/kernels/amdgcn.cuh, for a host compiler. */
#pragma once

#include "cuda/stand_in/kernel.cuh"
#include "instructions.h"

#define IF_CARD if
#define FACT DEVICE

DEVICE int architecture() {
    return running.code_version;
}

DEVICE bool has_wide_waves() {
    return architecture() < 0x1000;
}

DEVICE uint32_t across_wave(uint32_t source, uint32_t value) {
    lane_value own = {value, 0, source};
    has_wide_waves() ? wave_meet(do_wide_shuffle, &own) : warp_meet(do_shuffle, &own);
    return (uint32_t)own.received;
}

/* The warps of a wave may have taken different branches, so they meet only if they trade. */
DEVICE uint32_t ds_bpermute(uint32_t source, uint32_t value) {
    uint32_t gap = source ^ threadIdx.x % (has_wide_waves() ? 64 : 32);
    return gap < LANES ? (uint32_t)exchange(do_shuffle, ~0u, value, (int)gap)
                       : across_wave(source, value);
}

/* The other warp of a wave votes for everything. */
DEVICE uint64_t wave_ballot(bool vote) {
    uint64_t own = exchange(do_ballot, ~0u, vote, 0);
    return !has_wide_waves() ? own : threadIdx.x & LANES ? own << 32 | ~0u : own | ~0ull << 32;
}

DEVICE uint32_t v_readfirstlane(uint32_t value) {
    return across_wave(0, value);
}

DEVICE void sync_wave() {
    across_wave(0, 0);
}

DEVICE uint32_t v_perm(uint32_t high, uint32_t low, uint32_t selectors) {
    if (selectors & 0xf8f8f8f8) {
        kernel_fault("a selector would give a constant or a sign");
    }
    uint64_t bytes = (uint64_t)high << 32 | low;
    auto pick = [&](int i) {
        return (uint32_t)(bytes >> 8 * (selectors >> 8 * i & 7) & 255) << 8 * i;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

DEVICE float v_dot2_f16(uint32_t a, uint32_t b, float c) {
    return c + from_f16(a) * from_f16(b) + from_f16(a >> 16) * from_f16(b >> 16);
}

/* `first` and `last` are the architectures that have it. */
#define PRODUCT(name, Sum, unit, type, depth, first, last)                                         \
    DEVICE void name(Sum c[], const uint4 *a, const uint4 *b) {                                    \
        if (architecture() < (first) || architecture() > (last)) {                                 \
            kernel_fault("the card lacks " #name);                                                 \
        }                                                                                          \
        lane_square own = {lane_square::unit, lane_fragments::type, depth, &a->x, &b->x, c};       \
        (has_wide_waves() ? wave_meet : warp_meet)(do_square, &own);                               \
    }

PRODUCT(mfma_16_f16, float, MFMA, MMA_F16, 16, 0x908, 0x950)
PRODUCT(mfma_8_bf16, float, MFMA, MMA_BF16, 8, 0x908, 0x90a)
PRODUCT(mfma_16_bf16, float, MFMA, MMA_BF16, 16, 0x90a, 0x950)
PRODUCT(mfma_16_i8, int, MFMA, MMA_S8, 16, 0x908, 0x90a)
PRODUCT(mfma_32_i8, int, MFMA, MMA_S8, 32, 0x942, 0x950)
PRODUCT(wmma_gfx11_f16, float, WMMA_GFX11, MMA_F16, 16, 0x1100, 0x11ff)
PRODUCT(wmma_gfx11_bf16, float, WMMA_GFX11, MMA_BF16, 16, 0x1100, 0x11ff)
PRODUCT(wmma_gfx11_i8, int, WMMA_GFX11, MMA_S8, 16, 0x1100, 0x11ff)
PRODUCT(wmma_gfx12_f16, float, WMMA_GFX12, MMA_F16, 16, 0x1200, 0x120f)
PRODUCT(wmma_gfx12_bf16, float, WMMA_GFX12, MMA_BF16, 16, 0x1200, 0x120f)
PRODUCT(wmma_gfx12_i8, int, WMMA_GFX12, MMA_S8, 16, 0x1200, 0x120f)
