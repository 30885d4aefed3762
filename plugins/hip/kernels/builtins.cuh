/* The types and plain functions that nvcc has built in, for compilers that lack them. */
#pragma once

struct alignas(8) uint2 {
    uint32_t x, y;
};
#ifdef __HIP__ /* Clang would load a struct's words one by one */
using uint4 = uint32_t __attribute__((ext_vector_type(4)));
#else
struct alignas(16) uint4 {
    uint32_t x, y, z, w;
};
#endif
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
