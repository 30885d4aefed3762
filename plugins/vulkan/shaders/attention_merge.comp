/* Joins the parts that attention.comp made of each row's keys. A thread has one result. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"

PARAMETERS {
    operand result, parts, sinks;
};

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 1, at)) {
        return;
    }
    uint row = at.y + result.shape.y * (at.z + result.shape.z * at.w), length = result.shape.x;
    float peak = LOWEST_FLOAT, sum = 0, total = 0;
    for (uint part = 0; part < parts.shape.y; part++) {
        peak = max(peak, load_float(F32, address_of(parts, uvec4(length + 1, part, row, 0))));
    }
    for (uint part = 0; part < parts.shape.y; part++) {
        words_at own = words_at(address_of(parts, uvec4(0, part, row, 0)));
        float share = exponential(uintBitsToFloat(own.at[length + 1]) - peak);
        sum += share * uintBitsToFloat(own.at[at.x]);
        total += share * uintBitsToFloat(own.at[length]);
    }
    if (is_present(sinks) && total != 0) {
        total += exponential(load(sinks, uvec4(at.z, 0, 0, 0)) - peak);
    }
    store(result, at, total == 0 && !is_nan(total) ? 0 : sum / total);
}
