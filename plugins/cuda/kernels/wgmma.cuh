/* What the kernels on Hopper's warpgroup products share. A block has two warpgroups of 64 rows. */
#pragma once

#include "common.cuh"

#include <ptx_hopper.cuh>

constexpr u32 WARPGROUP = 4 * WARP;

/* Rows of 128 bytes, at a multiple of 1,024, in the order that the hardware calls swizzled. */
template <u32 ROWS> struct SwizzledRows {
    uint4 quads[ROWS][8];

    METHOD uint4 *at(u32 row, u32 quad) {
        return &quads[row][quad ^ row % 8];
    }
};

DEVICE uint64_t descriptor(const void *start, u32 leading_bytes, u32 stride_bytes,
                           bool is_swizzled) {
    return (uint64_t)(stride_bytes / 16 | (u32)is_swizzled << 30) << 32 |
           (leading_bytes / 16 << 16 | shared_address(start) / 16);
}

/* The `sixteen`th 16 values of each row, where the rows are the columns of a product. Rows of more
 * than 64 values go on in the next element of the array. */
template <u32 ROWS> DEVICE uint64_t along_rows(const SwizzledRows<ROWS> *all, u32 sixteen) {
    return descriptor(all, 16, 1024, true) + (sixteen / 4 * sizeof *all / 16 + sixteen % 4 * 2);
}

/* The `sixteen`th 16 rows, for a product that transposes them. */
template <u32 ROWS> DEVICE uint64_t across_rows(const SwizzledRows<ROWS> *all, u32 sixteen) {
    return descriptor(all, sizeof *all, 1024, true) + sixteen * 128;
}

/* A product runs on after its instruction, which the compiler does not know. So its registers are
 * pinned before wgmma_fence, and again after the wait. */
template <u32 EIGHTS> DEVICE void pin(float (&sums)[EIGHTS][4]) {
    UNROLLED for (u32 i = 0; i < 4 * EIGHTS; i++) {
        pin(sums[i / 4][i % 4]);
    }
}

template <u32 COUNT> DEVICE void pin(uint4 (&fragments)[COUNT]) {
    UNROLLED for (uint4 &a : fragments) {
        pin(a.x), pin(a.y), pin(a.z), pin(a.w);
    }
}
