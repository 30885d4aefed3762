/* Copies or gathers quantized rows as floats. A thread decodes a group of 32 values. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "formats/all.glsl"
#include "moves.glsl"

layout(constant_id = 1) const uint FORMAT = 0;

/* A device may flush a subnormal scale to 0, so such a product is made from the bits. */
float exact_product(float scale, float steps) {
    uint bits = magnitude_bits(scale);
    if (bits >= 1u << 23) {
        return scale * steps;
    }
    float units = float(bits) * abs(steps); /* of 2^-149 */
    uint sign_bit = (floatBitsToUint(scale) ^ floatBitsToUint(steps)) & SIGN_BIT;
    return uintBitsToFloat(sign_bit | (units < 1 << 24 ? uint(units) : floatBitsToUint(units) - (149u << 23)));
}

void main() {
    uvec4 at, from, to;
    if (!find_own_values(result.shape, 32, at) || !find_ends(at, from, to)) {
        return;
    }
    group g = scaled(uvec4(0), uvec4(0), 0, vec2(0));
    if (from.y != SKIPPED) {
        g = decode_group(FORMAT, row_of(FORMAT, source, from.yzw), at.x);
    }
    [[dont_unroll]] for (uint i = 0; i < 32; i++) {
        float value = HAS_OFFSETS(FORMAT) ? values_in(g, i / 4)[i % 4] : exact_product(g.scale[i / 16], steps_in(g, i / 4)[i % 4]);
        store(result, uvec4(32 * at.x + i, to.yzw), value);
    }
}
