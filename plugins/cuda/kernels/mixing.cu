/* The ops that make the weights of a token's residual streams, and mix rows by them. */
#include "floats.cuh"

DEVICE void normalize_line(float *line, u32 count, u32 step, float epsilon) {
    float sum = epsilon;
    for (u32 i = 0; i < count * step; i += step) {
        sum += line[i];
    }
    for (u32 i = 0; i < count * step; i += step) {
        line[i] /= sum;
    }
}

/* A block has as many matrices as fit. A thread has a row of one, and the column of that number.
 * Rows are an odd number of words apart in shared memory, which spreads them over its banks. */
KERNEL(sinkhorn, sinkhorn_parameters, SINKHORN_THREADS, 1) {
    u32 n = p.x.shape[0], stride = n | 1, block_rows = SINKHORN_THREADS / n * n;
    Index at = row_index(p.x, blockIdx.x * block_rows + threadIdx.x);
    u32 count = threadIdx.x < block_rows && at.w < p.x.shape[3] ? n : 0;
    float *row = shared_memory<float>() + (u64)threadIdx.x * stride;
    float *column = row - (u64)at.y * (stride - 1), peak = -INFINITY;
    for (at.x = 0; at.x < count; at.x++) {
        row[at.x] = load_value(p.x, at);
        peak = fmaxf(peak, row[at.x]);
    }
    for (u32 i = 0; i < count; i++) {
        row[i] = expf(row[i] - peak);
    }
    normalize_line(row, count, 1, 0);
    for (u32 i = 0; i < count; i++) {
        row[i] += p.epsilon;
    }
    for (u32 round = 0; round < p.rounds; round++) {
        if (round > 0) {
            normalize_line(row, count, 1, p.epsilon);
        }
        __syncthreads();
        normalize_line(column, count, stride, p.epsilon);
        __syncthreads();
    }
    for (at.x = 0; at.x < count; at.x++) {
        store_value(p.result, at, row[at.x]);
    }
}

/* A thread has four results. */
KERNEL(mix_rows, mix_parameters, THREADS, 1) {
    Index at;
    if (!find_own_values(p.result, 4, at)) {
        return;
    }
    float sums[4] = {};
    if (is_present(p.base)) {
        load_run<4>(p.base, row_address(p.base, at), at.x, sums);
    }
    for (u32 row = 0; row < p.x.shape[1]; row++) {
        float weight = load_value(p.weights, {row, at.y, at.z, at.w}), values[4];
        load_run<4>(p.x, row_address(p.x, {0, row, at.z, at.w}), at.x, values);
        UNROLLED for (int i = 0; i < 4; i++) {
            sums[i] = fmaf(weight, values[i], sums[i]);
        }
    }
    store_four(p.result, row_address(p.result, at), at.x, sums);
}
