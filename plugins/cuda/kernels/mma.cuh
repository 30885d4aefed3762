/* Tensor-core products and background copies, in one form for every card from Turing on.
 *
 * With g = lane / 4 and t = lane % 4, a 16 by 8 result has c[0] and c[1] at row g and columns 2t
 * and 2t + 1, and c[2] and c[3] eight rows below. A row of a or a column of b is two quads. */
#pragma once

#include "common.cuh"

/* Which of 16 rows, and which of its two quads, this lane must give to ldmatrix_x4 to get an a. */
DEVICE u32 a_row() {
    return lane() % 16;
}

DEVICE u32 a_quad() {
    return lane() / 16;
}

/* Likewise to get two of b: (x, y) for columns 0 to 7, and (z, w) for the next. */
DEVICE u32 b_column() {
    return lane() % 8 + lane() / 16 * 8;
}

DEVICE u32 b_quad() {
    return lane() / 8 % 2;
}

DEVICE void add_f16_product(float c[4], uint4 a, uint2 b) {
    if (compute_capability() >= 80) {
        mma_m16n8k16_f16(c, a, b);
    } else {
        mma_m16n8k8_f16(c, half_of(a, 0), b.x);
        mma_m16n8k8_f16(c, half_of(a, 1), b.y);
    }
}

/* Of one quad of bytes. */
DEVICE void add_byte_product(int c[4], uint2 a, u32 b) {
    if (compute_capability() >= 80) {
        mma_m16n8k16_s8(c, a, b);
    } else {
        mma_m8n8k16_s8(c, a.x, b);
        mma_m8n8k16_s8(c + 2, a.y, b);
    }
}

DEVICE void add_byte_product(int c[4], uint4 a, uint2 b) {
    if (compute_capability() >= 80) {
        mma_m16n8k32_s8(c, a, b);
    } else {
        add_byte_product(c, half_of(a, 0), b.x);
        add_byte_product(c, half_of(a, 1), b.y);
    }
}

/* From global to shared memory; zeros unless `is_present`. */
DEVICE void start_copy(uint4 *to, const char *from, bool is_present = true) {
    if (compute_capability() >= 80) {
        cp_async(to, from, is_present);
    } else {
        *to = is_present ? load_constant<uint4>(from) : uint4{};
    }
}

DEVICE void end_batch_of_copies() {
    if (compute_capability() >= 80) {
        cp_async_commit_group();
    }
}

/* Afterwards the whole block sees every batch but the last `PENDING`. */
template <int PENDING> DEVICE void finish_copies() {
    if (compute_capability() >= 80) {
        cp_async_wait_group<PENDING>();
    }
    __syncthreads();
}
