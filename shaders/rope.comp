/* Rotary positions. A thread has a pair of values, or two of those that are only copied. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"

PARAMETERS {
    operand result, x, positions, factors;
    SCALARS uint pairs;
    bool pairs_halves;
    float exponent_step; /* of a pair's frequency, in base 2 */
    float frequency_scale, magnitude, yarn_mix, yarn_low, yarn_span;
    uvec4 sections;
    uint flags, offset;
};

#include "rope.glsl"

/* Where a thread's two values are in their row. */
uvec2 places_of(uint pair) {
    if (pair < pairs) {
        return offset + (pairs_halves ? pair + uvec2(0, pairs) : 2 * pair + uvec2(0, 1));
    }
    uvec2 others = min(2 * pair + uvec2(0, 1), x.shape.x - 1) - 2 * pairs;
    return others + 2 * pairs * uvec2(greaterThanEqual(others, uvec2(offset)));
}

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 2, at)) {
        return;
    }
    uint pair = at.x;
    uvec2 places = places_of(pair);
    uvec4 first = uvec4(places.x, at.yzw), second = uvec4(places.y, at.yzw);
    vec2 values = vec2(load(x, first), load(x, second));
    if (pair < pairs) {
        values = rotated(values, pair, position_of(at.z, pair), factor_of(pair));
    }
    store(result, first, values.x);
    store(result, second, values.y);
}
