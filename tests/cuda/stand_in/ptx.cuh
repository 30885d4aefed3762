/* In place of plugins/cuda/kernels/ptx.cuh and of what nvcc itself provides, for a host compiler.
 */
#pragma once

#include "kernel.cuh"

DEVICE uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    uint64_t bytes = (uint64_t)high << 32 | low;
    auto pick = [&](int i) {
        return (uint32_t)(bytes >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

DEVICE int __dp2a_lo(int a, int b, int sum) {
    return sum + (int16_t)a * (int8_t)b + (int16_t)(a >> 16) * (int8_t)(b >> 8);
}

DEVICE int __dp2a_hi(int a, int b, int sum) {
    return __dp2a_lo(a, b >> 16, sum);
}

template <class T> DEVICE T __shfl_xor_sync(uint32_t lanes, T value, int gap) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = exchange(do_shuffle, lanes, bits, gap);
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T> DEVICE T __shfl_sync(uint32_t lanes, T value, int source) {
    return __shfl_xor_sync(lanes, value, source ^ (int)(threadIdx.x % LANES));
}

DEVICE uint32_t __ballot_sync(uint32_t lanes, bool vote) {
    return (uint32_t)exchange(do_ballot, lanes, vote, 0);
}

DEVICE int compute_capability() {
    return running.code_version;
}

DEVICE void needs_capability(int least) {
    if (compute_capability() < least) {
        kernel_fault("an instruction is newer than the code's target");
    }
}

DEVICE uint32_t cvt_f16x2(float high, float low) {
    needs_capability(80);
    return to_f16(high) << 16 | to_f16(low);
}

DEVICE void cp_async(uint4 *to, const void *from, bool is_present) {
    needs_capability(80);
    copy_start(to, is_present ? from : nullptr);
}

DEVICE void cp_async_commit_group() {
    needs_capability(80);
    copies_commit();
}

template <int PENDING> DEVICE void cp_async_wait_group() {
    needs_capability(80);
    copies_wait(PENDING);
}

template <bool TRANSPOSES> DEVICE uint4 ldmatrix_x4(const uint4 *row) {
    needs_capability(75);
    lane_row own = {row, TRANSPOSES, {}};
    warp_meet(do_ldmatrix_x4, &own);
    return {own.received[0], own.received[1], own.received[2], own.received[3]};
}

DEVICE void mma(int least_capability, lane_fragments own) {
    needs_capability(least_capability);
    warp_meet(do_mma, &own);
}

DEVICE void mma_m8n8k4_f16(float c[8], uint2 a, uint2 b) {
    lane_fragments own = {8, 4, lane_fragments::MMA_F16, {a.x, a.y}, {b.x, b.y}, c};
    warp_meet(do_mma_m8n8k4, &own);
}

DEVICE void mma_m16n8k8_f16(float c[4], uint2 a, uint32_t b) {
    mma(75, {16, 8, lane_fragments::MMA_F16, {a.x, a.y}, {b}, c});
}

DEVICE void mma_m8n8k16_s8(int c[2], uint32_t a, uint32_t b) {
    mma(75, {8, 16, lane_fragments::MMA_S8, {a}, {b}, c});
}

DEVICE void mma_m16n8k16_f16(float c[4], uint4 a, uint2 b) {
    mma(80, {16, 16, lane_fragments::MMA_F16, {a.x, a.y, a.z, a.w}, {b.x, b.y}, c});
}

DEVICE void mma_m16n8k16_bf16(float c[4], uint4 a, uint2 b) {
    mma(80, {16, 16, lane_fragments::MMA_BF16, {a.x, a.y, a.z, a.w}, {b.x, b.y}, c});
}

DEVICE void mma_m16n8k16_s8(int c[4], uint2 a, uint32_t b) {
    mma(80, {16, 16, lane_fragments::MMA_S8, {a.x, a.y}, {b}, c});
}

DEVICE void mma_m16n8k32_s8(int c[4], uint4 a, uint2 b) {
    mma(80, {16, 32, lane_fragments::MMA_S8, {a.x, a.y, a.z, a.w}, {b.x, b.y}, c});
}
