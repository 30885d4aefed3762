/* Adds the parts into which a matmul was split, in a fixed order. A thread has one result. */
#version 460
#include "common.glsl"
#include "floats.glsl"

PARAMETERS {
    operand result, parts, addend; /* parts is [m, result's rows, count] */
};

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 1, at)) {
        return;
    }
    uint row = at.y + result.shape.y * (at.z + result.shape.z * at.w);
    float sum = 0;
    for (uint part = 0; part < parts.shape.z; part++) {
        sum += load_float(F32, address_of(parts, uvec4(at.x, row, part, 0)));
    }
    if (is_present(addend)) {
        sum += load_float(F32, address_of(addend, at % addend.shape));
    }
    store(result, at, sum);
}
