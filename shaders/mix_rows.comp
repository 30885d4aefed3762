/* Weighted sums of a few rows. A thread has four results. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "formats/all.glsl"

layout(constant_id = 1) const uint FORMAT = 0;

PARAMETERS {
    operand result, x, weights, base;
};

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 4, at)) {
        return;
    }
    vec4 sums = vec4(0);
    for (uint i = 0; i < x.shape.y; i++) {
        sums += load(weights, uvec4(i, at.yzw)) * load_four(FORMAT, x, row_of(FORMAT, x, uvec3(i, at.zw)), at.x);
    }
    at.x *= 4;
    [[dont_unroll]] for (uint i = 0; i < 4 && at.x < result.shape.x; i++, at.x++) {
        store(result, at, is_present(base) ? sums[i] + load(base, at) : sums[i]);
    }
}
