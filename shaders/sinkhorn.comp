/* A workgroup has as many matrices as fit. A thread has a row of one, and the column of that number. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"

layout(constant_id = 1) const uint N = 1;
const uint STRIDE = N | 1; /* odd, which spreads the rows over the banks */
const uint WORKGROUP_ROWS = THREADS / N * N;

PARAMETERS {
    operand result, x;
    SCALARS uint rounds;
    float epsilon;
};

shared float values[THREADS * STRIDE];

void normalize_line(uint first, uint step, float sum) {
    for (uint i = 0; i < N; i++) {
        sum += values[first + i * step];
    }
    for (uint i = 0; i < N; i++) {
        values[first + i * step] /= sum;
    }
}

void load_softmax(uint row, uvec3 at) {
    float peak = LOWEST_FLOAT;
    [[dont_unroll]] for (uint i = 0; i < N; i++) {
        values[row + i] = load(x, uvec4(i, at));
        peak = max(peak, values[row + i]);
    }
    [[dont_unroll]] for (uint i = 0; i < N; i++) {
        values[row + i] = exponential(values[row + i] - peak);
    }
    normalize_line(row, 1, 0);
    for (uint i = 0; i < N; i++) {
        values[row + i] += epsilon;
    }
}

void main() {
    uvec3 at = index_of(WORKGROUP * WORKGROUP_ROWS + THREAD, uvec4(1, x.shape.yzw)).yzw;
    bool has_row = THREAD < WORKGROUP_ROWS && at.z < x.shape.w;
    uint row = THREAD * STRIDE, column = row - at.x * (STRIDE - 1);
    if (has_row) {
        load_softmax(row, at);
    }
    for (uint done = 0; done < rounds; done++) {
        if (has_row && done > 0) {
            normalize_line(row, 1, epsilon);
        }
        barrier();
        if (has_row) {
            normalize_line(column, STRIDE, epsilon);
        }
        barrier();
    }
    [[dont_unroll]] for (uint i = 0; has_row && i < N; i++) {
        store(result, uvec4(i, at), values[row + i]);
    }
}
