/* Each function here is one PTX instruction, or one fact about the card. The stand-in driver has
 * its own file of this name, and compiles every other line of the kernels as it is. */
#pragma once

#include <stdint.h>

#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define TABLE static __device__ const __align__(16)
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define UNROLLED_BY_8 _Pragma("unroll 8")

/* `blocks` must fit on one multiprocessor together, which limits the registers. */
#define ENTRY(name, parameters, threads, blocks)                                                   \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        name(const __grid_constant__ parameters p)

/* 75 for 7.5. */
DEVICE constexpr int compute_capability() {
    return __CUDA_ARCH__ / 10;
}

template <class T> DEVICE T *shared_memory() {
    extern __shared__ __align__(1024) uint4 block_memory[];
    return reinterpret_cast<T *>(block_memory);
}

/* These three take global addresses that are multiples of sizeof(T). */
template <class T> DEVICE T load(const void *from) {
    __builtin_assume(__isGlobal(from));
    return *static_cast<const T *>(from);
}

/* For data that the kernel does not write. */
template <class T> DEVICE T load_constant(const void *from) {
    return __ldg(static_cast<const T *>(from));
}

/* For a word that no kernel writes, which may be read before the wait for earlier ones. */
DEVICE uint32_t load_setting(const uint32_t *from) {
    return *static_cast<const volatile uint32_t *>(from);
}

/* For what another block of this kernel wrote: it passes the L1 cache by. */
template <class T> DEVICE T load_from_l2(const void *from) {
    return __ldcg(static_cast<const T *>(from));
}

template <class T> DEVICE void store(void *to, T value) {
    __builtin_assume(__isGlobal(to));
    *static_cast<T *>(to) = value;
}

DEVICE void prefetch_to_l2(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* These two are from 9.0, and do nothing before it. */

/* Until the kernels that this one depends on have ended. */
DEVICE void griddepcontrol_wait() {
    if (compute_capability() >= 90) {
        asm volatile("griddepcontrol.wait;" ::: "memory");
    }
}

DEVICE void griddepcontrol_launch_dependents() {
    if (compute_capability() >= 90) {
        asm volatile("griddepcontrol.launch_dependents;");
    }
}

/* Of the low 16 bits. */
DEVICE float from_f16(uint32_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((uint16_t)bits));
    return value;
}

DEVICE uint32_t to_f16(float value) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

/* From 8.0. */
DEVICE uint32_t cvt_f16x2(float high, float low) {
    uint32_t bits;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

/* To 2 units in the last place, with subnormal results flushed. */
DEVICE float quick_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/* From 8.0. Copies 16 bytes, or writes zeros and reads nothing. */
DEVICE void cp_async(uint4 *to, const void *from, bool is_present) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     (uint32_t)__cvta_generic_to_shared(to)),
                 "l"(from), "r"(is_present ? 16 : 0)
                 : "memory");
}

DEVICE void cp_async_commit_group() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int PENDING> DEVICE void cp_async_wait_group() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

/* From 7.5. Lane l gives row l % 8 of matrix l / 8. */
template <bool TRANSPOSES> DEVICE uint4 ldmatrix_x4(const uint4 *row) {
    uint4 to;
    uint32_t address = (uint32_t)__cvta_generic_to_shared(row);
    if constexpr (TRANSPOSES) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)
                     : "r"(address)
                     : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)
                     : "r"(address)
                     : "memory");
    }
    return to;
}

/* Each of these is c += a * b. */

/* Four products, each among eight lanes. */
DEVICE void mma_m8n8k4_f16(float c[8], uint2 a, uint2 b) {
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "
        "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]), "+f"(c[4]), "+f"(c[5]), "+f"(c[6]),
          "+f"(c[7])
        : "r"(a.x), "r"(a.y), "r"(b.x), "r"(b.y));
}

/* These two are from 7.5. */

DEVICE void mma_m16n8k8_f16(float c[4], uint2 a, uint32_t b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(b));
}

DEVICE void mma_m8n8k16_s8(int c[2], uint32_t a, uint32_t b) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(c[0]), "+r"(c[1])
                 : "r"(a), "r"(b));
}

/* The rest are from 8.0. */

DEVICE void mma_m16n8k16_f16(float c[4], uint4 a, uint2 b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

DEVICE void mma_m16n8k16_bf16(float c[4], uint4 a, uint2 b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

DEVICE void mma_m16n8k16_s8(int c[4], uint2 a, uint32_t b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(b));
}

DEVICE void mma_m16n8k32_s8(int c[4], uint4 a, uint2 b) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
