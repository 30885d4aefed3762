/* Softmax and its logarithm. A workgroup has a row. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"
#include "reduce.glsl"

layout(constant_id = 1) const bool TAKES_LOGARITHM = false;

PARAMETERS {
    operand result, x, mask, sinks;
    SCALARS float scale;
    float max_bias;
};

uvec3 row, mask_row;
float slope;

float logit(uint i) {
    float given = load(x, uvec4(i, row));
    precise float value = is_minus_infinity(given) && scale > 0 ? given : scale * given;
    if (is_present(mask)) {
        value = masked(value, slope, load(mask, uvec4(i, mask_row)));
    }
    return value;
}

void main() {
    row = own_row(result.shape).yzw;
    mask_row = row % max(mask.shape.yzw, 1);
    slope = slope_of(row.y, x.shape.z, max_bias);
    float sink = MINUS_INFINITY;
    if (is_present(sinks)) {
        sink = load(sinks, uvec4(row.y, 0, 0, 0));
    }
    uint rank = rank_of(sink);
    for (uint i = THREAD; i < x.shape.x; i += THREADS) {
        rank = max(rank, rank_of(logit(i)));
    }
    rank = workgroup_max(rank);
    bool is_empty = rank == LOWEST_RANK;
    float peak = is_empty ? 0 : from_rank(rank), sum = 0;
    for (uint i = THREAD; i < x.shape.x; i += THREADS) {
        sum += exponential(below_peak(logit(i), peak));
    }
    sum = workgroup_sum(sum) + exponential(below_peak(sink, peak));
    sum = is_empty ? 1 : sum;
    for (uint i = THREAD; i < x.shape.x; i += THREADS) {
        float shifted = below_peak(logit(i), peak);
        store(result, uvec4(i, row), TAKES_LOGARITHM ? shifted - logarithm(sum) : exponential(shifted) / sum);
    }
}
