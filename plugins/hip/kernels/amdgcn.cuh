/* Each function here is one instruction of AMD's, one call to their math library, or one fact about
 * the card. The stand-in has its own file of this name, and compiles every other line as it is. */
#pragma once

#include <math.h>
#include <stdint.h>

#define DEVICE static __attribute__((device, always_inline)) inline
#define METHOD __attribute__((device, always_inline))
#define TABLE alignas(16) static __attribute__((device)) const
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define UNROLLED_BY_8 _Pragma("unroll 8")

/* Shared memory limits the blocks here, so their count is not passed on. The parameters are read
 * where they lie: given by name, Clang would copy them to each thread's stack in the larger
 * kernels. */
#define ENTRY(name, parameters, threads, blocks)                                                   \
    DEVICE void name##_body(const parameters &p);                                                  \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads))) void name(         \
        parameters) {                                                                              \
        name##_body(*(const parameters *)__builtin_amdgcn_kernarg_segment_ptr());                  \
    }                                                                                              \
    DEVICE void name##_body(const parameters &p)

#include "hip/kernels/builtins.cuh"

/* 0x1100 for gfx1100. */
DEVICE constexpr int architecture() {
    int number = 0;
    for (const char *digit = &__amdgcn_processor__[3]; *digit; digit++) {
        number = 16 * number + (*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
    }
    return number;
}

struct Dimension {
    uint32_t x;
};
#define threadIdx (Dimension{__builtin_amdgcn_workitem_id_x()})
#define blockIdx (Dimension{__builtin_amdgcn_workgroup_id_x()})
#define blockDim (Dimension{(uint32_t)__builtin_amdgcn_workgroup_size_x()})
#define gridDim (Dimension{__builtin_amdgcn_grid_size_x() / blockDim.x})

template <class T> DEVICE T *shared_memory() {
    extern __attribute__((shared)) uint4 block_memory[];
    return reinterpret_cast<T *>(block_memory);
}

template <class T, int COUNT> using Vector = T __attribute__((ext_vector_type(COUNT)));

/* What has the bytes of a T, in global memory. */
template <class T> struct Global { using Bits = Vector<uint32_t, (sizeof(T) + 3) / 4>; };
template <> struct Global<uint8_t> { using Bits = uint8_t; };
template <> struct Global<uint16_t> { using Bits = uint16_t; };

template <class T> DEVICE auto *global_address(const void *address) {
    return (__attribute__((address_space(1))) typename Global<T>::Bits *)address;
}

/* These take global addresses that are multiples of sizeof(T). */
template <class T> DEVICE T load(const void *from) {
    typename Global<T>::Bits bits = *global_address<T>(from);
    return __builtin_bit_cast(T, bits);
}

template <class T> DEVICE void store(void *to, T value) {
    *global_address<T>(to) = __builtin_bit_cast(typename Global<T>::Bits, value);
}

template <class T> DEVICE T load_constant(const void *from) {
    return load<T>(from);
}

DEVICE uint32_t load_setting(const uint32_t *from) {
    return load<uint32_t>(from);
}

/* For what another block of this kernel wrote. */
template <class T> DEVICE T load_from_l2(const void *from) {
    return __hip_atomic_load(static_cast<const T *>(from), __ATOMIC_RELAXED,
                             __HIP_MEMORY_SCOPE_AGENT);
}

/* These cards have no prefetch, and start a kernel only after the earlier ones. */
DEVICE void prefetch_to_l2(const void *) {
}

DEVICE void griddepcontrol_wait() {
}

DEVICE void griddepcontrol_launch_dependents() {
}

DEVICE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* A wave's lanes run in step, so this only holds the compiler back. */
DEVICE void sync_wave() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

DEVICE void __syncwarp() {
    sync_wave();
}

DEVICE void __threadfence() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

DEVICE uint32_t atomicAdd(uint32_t *at, uint32_t value) {
    return __hip_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE uint32_t atomicInc(uint32_t *at, uint32_t last) {
    return __builtin_amdgcn_atomic_inc32(at, last, __ATOMIC_RELAXED, "agent");
}

DEVICE uint32_t atomicCAS(uint32_t *at, uint32_t expected, uint32_t value) {
    __hip_atomic_compare_exchange_strong(at, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
    return expected;
}

/* `source` is a lane of the wave. */
DEVICE uint32_t ds_bpermute(uint32_t source, uint32_t value) {
    return __builtin_amdgcn_ds_bpermute(4 * source, value);
}

DEVICE uint64_t wave_ballot(bool vote) {
    return __builtin_amdgcn_ballot_w64(vote);
}

/* For a value that is the same throughout the wave, so that branches on it take the whole wave. */
DEVICE uint32_t v_readfirstlane(uint32_t value) {
    return __builtin_amdgcn_readfirstlane(value);
}

/* Each byte of `selectors` is 0 to 7. */
DEVICE uint32_t v_perm(uint32_t high, uint32_t low, uint32_t selectors) {
    return __builtin_amdgcn_perm(high, low, selectors);
}

DEVICE uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return __builtin_amdgcn_alignbit(high, low, shift);
}

DEVICE int __dp4a(int a, int b, int sum) {
#if defined(__GFX11__) || defined(__GFX12__)
    return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#endif
}

/* Of the low 16 bits. */
DEVICE float from_f16(uint32_t bits) {
    return __builtin_bit_cast(_Float16, (uint16_t)bits);
}

DEVICE uint32_t to_f16(float value) {
    return __builtin_bit_cast(uint16_t, (_Float16)value);
}

/* With subnormal results flushed. */
DEVICE float quick_exp2(float x) {
    return __builtin_amdgcn_exp2f(x);
}

DEVICE float __fdividef(float a, float b) {
    return a * __builtin_amdgcn_rcpf(b);
}

DEVICE float __fmul_rn(float a, float b) {
#pragma clang fp contract(off)
    return a * b;
}

#define ceilf __builtin_ceilf
#define copysignf __builtin_copysignf
#define exp2f __builtin_exp2f
#define expf __builtin_expf
#define fabsf __builtin_fabsf
#define floorf __builtin_floorf
#define fmaf __builtin_fmaf
#define fmaxf __builtin_fmaxf
#define fminf __builtin_fminf
#define logf __builtin_logf
#define rintf __builtin_rintf
#define roundf __builtin_roundf
#define sqrtf __builtin_sqrtf
#define truncf __builtin_truncf

#define FROM_OCML(name)                                                                            \
    extern "C" __attribute__((device, const)) float __ocml_##name##_f32(float);                    \
    DEVICE float name##f(float x) {                                                                \
        return __ocml_##name##_f32(x);                                                             \
    }
FROM_OCML(cos)
FROM_OCML(erfc)
FROM_OCML(expm1)
FROM_OCML(log1p)
FROM_OCML(sin)
FROM_OCML(tanh)

DEVICE void sincosf(float x, float *sine, float *cosine) {
    *sine = sinf(x);
    *cosine = cosf(x);
}

/* The rest are c += a * b. An operand is the first words of `quads`, as many as the instruction
 * takes. */

template <class T> DEVICE T first_of(const void *values) {
    T first;
    __builtin_memcpy(&first, values, sizeof first);
    return first;
}

DEVICE float v_dot2_f16(uint32_t a, uint32_t b, float c) {
    using Pair = Vector<_Float16, 2>;
    return __builtin_amdgcn_fdot2(first_of<Pair>(&a), first_of<Pair>(&b), c, false);
}

#define PRODUCT(name, Sum, sums, Operand, call)                                                    \
    DEVICE void name(Sum *to, const uint4 *a_quads, const uint4 *b_quads) {                        \
        auto a = first_of<Operand>(a_quads), b = first_of<Operand>(b_quads);                       \
        auto c = first_of<Vector<Sum, sums>>(to);                                                  \
        c = __builtin_amdgcn_##call;                                                               \
        __builtin_memcpy(to, &c, sizeof c);                                                        \
    }

template <int COUNT> using Halves = Vector<_Float16, COUNT>;
template <int COUNT> using Shorts = Vector<short, COUNT>;
template <int COUNT> using Words = Vector<int, COUNT>;

/* Clang emits only those that are called, so a card need not have the others. */
PRODUCT(mfma_16_f16, float, 4, Halves<4>, mfma_f32_16x16x16f16(a, b, c, 0, 0, 0))
PRODUCT(mfma_8_bf16, float, 4, Shorts<2>, mfma_f32_16x16x8bf16(a, b, c, 0, 0, 0))
PRODUCT(mfma_16_bf16, float, 4, Shorts<4>, mfma_f32_16x16x16bf16_1k(a, b, c, 0, 0, 0))
PRODUCT(mfma_16_i8, int, 4, int, mfma_i32_16x16x16i8(a, b, c, 0, 0, 0))
PRODUCT(mfma_32_i8, int, 4, long, mfma_i32_16x16x32_i8(a, b, c, 0, 0, 0))
PRODUCT(wmma_gfx11_f16, float, 8, Halves<16>, wmma_f32_16x16x16_f16_w32(a, b, c))
PRODUCT(wmma_gfx11_bf16, float, 8, Shorts<16>, wmma_f32_16x16x16_bf16_w32(a, b, c))
PRODUCT(wmma_gfx11_i8, int, 8, Words<4>, wmma_i32_16x16x16_iu8_w32(true, a, true, b, c, false))
PRODUCT(wmma_gfx12_f16, float, 8, Halves<8>, wmma_f32_16x16x16_f16_w32_gfx12(a, b, c))
PRODUCT(wmma_gfx12_bf16, float, 8, Shorts<8>, wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c))
PRODUCT(wmma_gfx12_i8, int, 8, Words<2>,
        wmma_i32_16x16x16_iu8_w32_gfx12(true, a, true, b, c, false))

/* Runs a statement only on the cards that it is for. The stand-in asks as it runs. */
#define IF_CARD if constexpr
#define FACT DEVICE constexpr
