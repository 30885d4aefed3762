/* The unary, binary and gated ops. A thread has four values of a row. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"

layout(constant_id = 1) const uint OP = 0;
layout(constant_id = 2) const bool WIDE = false; /* all are f32 in aligned runs of four */

PARAMETERS {
    operand result, a, b;
    SCALARS uint first_bits; /* the fields of the op's parameters */
    float second;
    uint third_bits;
    float fourth;
};

#include "operators.glsl"

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 4, at)) {
        return;
    }
    at.x *= 4;
    if (WIDE) {
        vec4 x = uintBitsToFloat(quads_at(address_of(a, at)).at[0]), y = vec4(0);
        if (IS_BINARY) {
            y = uintBitsToFloat(quads_at(address_of(b, at % b.shape)).at[0]);
        }
        [[unroll]] for (uint i = 0; i < 4; i++) {
            x[i] = apply(x[i], y[i], at + uvec4(i, 0, 0, 0));
        }
        quads_at(address_of(result, at)).at[0] = floatBitsToUint(x);
    } else {
        for (uint end = min(at.x + 4, result.shape.x); at.x < end; at.x++) {
            store(result, at, apply(load(a, at), IS_BINARY ? load(b, at % b.shape) : 0, at));
        }
    }
}
