/* What a kernel has on the stand-in, whichever vendor's card that plays. */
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

#include "hip/kernels/builtins.cuh"

#define __fmul_rn(a, b) ((a) * (b))
#define __fdividef(a, b) ((a) / (b))

DEVICE uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return (uint32_t)(((uint64_t)high << 32 | low) >> (shift & 31));
}

DEVICE int __dp4a(int a, int b, int sum) {
    auto product = [&](int i) { return (int8_t)(a >> 8 * i) * (int8_t)(b >> 8 * i); };
    return sum + product(0) + product(1) + product(2) + product(3);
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

DEVICE void __syncwarp() {
    exchange(do_ballot, ~0u, false, 0);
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

DEVICE float quick_exp2(float x) {
    return x < -126 ? 0 : exp2f(x);
}
