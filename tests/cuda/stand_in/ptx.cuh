/* In place of plugins/cuda/kernels/ptx.cuh and of what nvcc itself provides, for a host compiler.
 */
#pragma once

#include "threads.h"

#include <math.h>
#include <string.h>

#define DEVICE static inline
#define METHOD inline
#define TABLE alignas(16) static const
#define UNROLLED
#define ROLLED
#define UNROLLED_BY_8

#define ENTRY(name, parameters, threads, blocks)                                                   \
    static void name##_body(const parameters &p);                                                  \
    static stand_in_kernel name##_kernel = {                                                       \
        #name, [](const void *p) { name##_body(*static_cast<const parameters *>(p)); },            \
        sizeof(parameters), threads, 0};                                                           \
    __attribute__((used, section("stand_in_kernels"))) static stand_in_kernel *name##_entry =      \
        &name##_kernel;                                                                            \
    static void name##_body(const parameters &p)

#define threadIdx running.thread
#define blockIdx running.block
#define blockDim running.block_size
#define gridDim running.grid_size
#define __threadfence() ((void)0)
#define __syncthreads() block_barrier(__LINE__)

struct alignas(8) uint2 {
    uint32_t x, y;
};
struct alignas(16) uint4 {
    uint32_t x, y, z, w;
};
struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};

DEVICE uint32_t min(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

DEVICE uint32_t max(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

#define __float_as_uint(x) __builtin_bit_cast(uint32_t, (float)(x))
#define __float_as_int(x) __builtin_bit_cast(int, (float)(x))
#define __uint_as_float(x) __builtin_bit_cast(float, (uint32_t)(x))
#define __int_as_float(x) __builtin_bit_cast(float, (int)(x))
#define __popc __builtin_popcount
#define __clz __builtin_clz
#define __fmul_rn(a, b) ((a) * (b))
#define __fdividef(a, b) ((a) / (b))

DEVICE uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    uint64_t bytes = (uint64_t)high << 32 | low;
    auto pick = [&](int i) {
        return (uint32_t)(bytes >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

DEVICE uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return (uint32_t)(((uint64_t)high << 32 | low) >> (shift & 31));
}

DEVICE int __dp4a(int a, int b, int sum) {
    auto product = [&](int i) { return (int8_t)(a >> 8 * i) * (int8_t)(b >> 8 * i); };
    return sum + product(0) + product(1) + product(2) + product(3);
}

DEVICE int __dp2a_lo(int a, int b, int sum) {
    return sum + (int16_t)a * (int8_t)b + (int16_t)(a >> 16) * (int8_t)(b >> 8);
}

DEVICE int __dp2a_hi(int a, int b, int sum) {
    return __dp2a_lo(a, b >> 16, sum);
}

DEVICE uint32_t atomicInc(uint32_t *at, uint32_t last) {
    uint32_t old = *at;
    *at = old >= last ? 0 : old + 1;
    return old;
}

DEVICE uint32_t atomicAdd(uint32_t *at, uint32_t value) {
    return (*at += value) - value;
}

DEVICE uint32_t atomicCAS(uint32_t *at, uint32_t expected, uint32_t value) {
    return __sync_val_compare_and_swap(at, expected, value);
}

DEVICE uint64_t exchange(warp_instruction *instruction, uint32_t lanes, uint64_t given, int gap) {
    if (lanes != ~0u) {
        kernel_fault("the stand-in knows only whole warps");
    }
    lane_value own = {given, 0, (threadIdx.x ^ gap) % LANES};
    warp_meet(instruction, &own);
    return own.received;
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

DEVICE void __syncwarp() {
    __ballot_sync(~0u, false);
}

DEVICE int compute_capability() {
    return running.code_version;
}

DEVICE void needs_capability(int least) {
    if (compute_capability() < least) {
        kernel_fault("an instruction is newer than the code's target");
    }
}

template <class T> DEVICE T *shared_memory() {
    return reinterpret_cast<T *>(running.shared);
}

template <class T> DEVICE T *global_address(const void *address) {
    if ((uintptr_t)address % sizeof(T) ||
        (uintptr_t)address - (uintptr_t)running.shared < running.shared_bytes) {
        kernel_fault("an address is misaligned, or is not in global memory");
    }
    if (!running.has_waited[threadIdx.x]) {
        kernel_fault("global memory is used before the earlier kernels are waited for");
    }
    return static_cast<T *>(const_cast<void *>(address));
}

template <class T> DEVICE T load(const void *from) {
    return *global_address<T>(from);
}

template <class T> DEVICE T load_constant(const void *from) {
    return load<T>(from);
}

DEVICE uint32_t load_setting(const uint32_t *from) {
    return *from;
}

template <class T> DEVICE T load_from_l2(const void *from) {
    return load<T>(from);
}

template <class T> DEVICE void store(void *to, T value) {
    *global_address<T>(to) = value;
}

DEVICE void prefetch_to_l2(const void *address) {
    (void)*static_cast<const volatile char *>(address);
}

DEVICE void griddepcontrol_wait() {
    running.has_waited[threadIdx.x] = true;
}

DEVICE void griddepcontrol_launch_dependents() {
}

#define from_f16 half_bits_to_float
#define to_f16 float_to_half_bits

DEVICE uint32_t cvt_f16x2(float high, float low) {
    needs_capability(80);
    return to_f16(high) << 16 | to_f16(low);
}

DEVICE float quick_exp2(float x) {
    return x < -126 ? 0 : exp2f(x);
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
    lane_row own = {row, TRANSPOSES, {}};
    warp_meet(do_ldmatrix_x4, &own);
    return {own.received[0], own.received[1], own.received[2], own.received[3]};
}

DEVICE void mma(int least_capability, lane_fragments own) {
    needs_capability(least_capability);
    warp_meet(do_mma, &own);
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
