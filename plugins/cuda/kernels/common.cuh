/* What every kernel has: its place in the grid, operands, and a way to report bad data. Grids and
 * blocks have one dimension, which no tensor outgrows. */
#pragma once

#ifdef FOR_HIP
#include "hip/kernels/amd.cuh"
#else
#include "nvidia.cuh"
#endif

#include "cuda/parameters.h"

#include <float.h>
#include <math.h>
#include <tenon/ops.h>
#include <tenon/types.h>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = unsigned long long;

constexpr u32 NONE = ~0u, ALL_LANES = ~0u, SIGN_BIT = 0x80000000, EACH_BYTE = 0x01010101;

/* An index of -1, where TENON_INDEX_SKIP allows it. */
constexpr u32 SKIPPED = NONE - 1;

/* A kernel may be launched while those before it still run, so it waits for them first. One that is
 * an ENTRY calls begin_step itself, before it reads or writes global memory. */
#define KERNEL(name, parameters, threads, blocks)                                                  \
    DEVICE void name##_step(const parameters &p);                                                  \
    ENTRY(name, parameters, threads, blocks) {                                                     \
        begin_step();                                                                              \
        name##_step(p);                                                                            \
    }                                                                                              \
    DEVICE void name##_step(const parameters &p)

DEVICE void begin_step() {
    griddepcontrol_wait();
    griddepcontrol_launch_dependents();
}

struct Index {
    u32 x, y, z, w;
};

DEVICE u32 lane() {
    return threadIdx.x % WARP;
}

DEVICE u32 warp() {
    return threadIdx.x / WARP;
}

DEVICE u32 pieces(u32 count, u32 size) {
    return (count + size - 1) / size;
}

/* Of the `number`th value in a shape; past the end, its last part is too large. */
DEVICE Index index_of(u32 number, u32 n0, u32 n1, u32 n2) {
    u32 row = number / n0, matrix = row / n1, batch = matrix / n2;
    return {number - row * n0, row - matrix * n1, matrix - batch * n2, batch};
}

DEVICE Index row_index(const kernel_operand &x, u32 row) {
    return index_of(row, 1, x.shape[1], x.shape[2]);
}

/* Gives each `sharers` threads `width` values of a row. False if there are none left for these. */
DEVICE bool find_own_values(const kernel_operand &x, u32 width, Index &at, u32 sharers = 1) {
    u32 number = blockIdx.x * (THREADS / sharers) + threadIdx.x / sharers;
    at = index_of(number, pieces(x.shape[0], width), x.shape[1], x.shape[2]);
    at.x *= width;
    return at.w < x.shape[3];
}

DEVICE bool is_present(const kernel_operand &x) {
    return x.shape[1] != 0;
}

DEVICE char *row_address(const kernel_operand &x, Index at) {
    return x.address + at.y * x.strides[1] + at.z * x.strides[2] + at.w * x.strides[3];
}

DEVICE char *address_of(const kernel_operand &x, Index at) {
    return row_address(x, at) + at.x * x.strides[0];
}

DEVICE u32 wrapped(u32 index, u32 size) {
    return index < size ? index : size == 1 ? 0 : index % size;
}

/* Where `at` falls in an operand that repeats. */
DEVICE Index repeated(const kernel_operand &x, Index at) {
    return {wrapped(at.x, x.shape[0]), wrapped(at.y, x.shape[1]), wrapped(at.z, x.shape[2]),
            wrapped(at.w, x.shape[3])};
}

DEVICE void fail(const step_header &step, u32 status) {
    if (atomicCAS(&step.state->has_failed, 0u, 1u) == 0) {
        step.failure->status = status;
        ROLLED for (int i = 0; i < NODE_NAME_BYTES; i++) {
            step.failure->node_name[i] = step.node_name[i];
        }
    }
}

/* An i32 or i64 below `limit`, or SKIPPED, or else NONE after failing. */
DEVICE u32 load_index(const step_header &step, const kernel_operand &indices, Index at, u32 limit,
                      bool skips) {
    const char *address = address_of(indices, at);
    u64 index = indices.type == TENON_TYPE_I64 ? load<u64>(address) : (u64)load<int>(address);
    if (skips && index == ~0ull) {
        return SKIPPED;
    }
    if (index >= limit) {
        fail(step, TENON_OUT_OF_RANGE);
        return NONE;
    }
    return (u32)index;
}

DEVICE u32 word_in(const uint4 &quad, u32 i) {
    return i == 0 ? quad.x : i == 1 ? quad.y : i == 2 ? quad.z : quad.w;
}

DEVICE uint2 half_of(uint4 quad, u32 which) {
    return which ? uint2{quad.z, quad.w} : uint2{quad.x, quad.y};
}
