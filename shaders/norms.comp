/* The norms, perhaps times a weight, and the sum and maximum. A workgroup has a row. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "reduce.glsl"

layout(constant_id = 1) const uint OP = 0;

PARAMETERS {
    operand result, x, weight;
    SCALARS float epsilon;
};

void main() {
    uvec4 row = own_row(result.shape);
    uint n = x.shape.x;
    float sum = 0;
    if (OP == NORM || OP >= SUM_ROWS) {
        uint peak = LOWEST_RANK;
        for (uint i = THREAD; i < n; i += THREADS) {
            float value = load(x, uvec4(i, row.yzw));
            sum += value;
            peak = max(peak, rank_of(value));
        }
        sum = OP == MAX_ROWS ? from_rank(workgroup_max(peak)) : workgroup_sum(sum);
    }
    if (OP >= SUM_ROWS) {
        if (THREAD == 0) {
            store(result, row, sum);
        }
        return;
    }
    float mean = OP == NORM ? sum / n : 0, squares = 0;
    for (uint i = THREAD; i < n; i += THREADS) {
        float value = load(x, uvec4(i, row.yzw)) - mean;
        squares += value * value;
    }
    squares = workgroup_sum(squares);
    float factor = 1 / (OP == L2_NORM ? max(sqrt(squares), epsilon) : sqrt(squares / n + epsilon));
    factor = is_nan(squares) ? NAN : factor;
    uvec3 weight_row = row.yzw % max(weight.shape.yzw, 1);
    for (uint i = THREAD; i < n; i += THREADS) {
        float value = (load(x, uvec4(i, row.yzw)) - mean) * factor;
        if (is_present(weight)) {
            value *= load(weight, uvec4(i, weight_row));
        }
        store(result, uvec4(i, row.yzw), value);
    }
}
