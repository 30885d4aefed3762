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
};

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 2, at)) {
        return;
    }
    uint pair = at.x;
    bool is_split = pairs_halves && pair < pairs;
    uvec4 first = uvec4(is_split ? pair : 2 * pair, at.yzw), second = first;
    second.x = min(first.x + (is_split ? pairs : 1), x.shape.x - 1);
    vec2 values = vec2(load(x, first), load(x, second));
    if (pair < pairs) {
        float unscaled = yarn_mix * (1 - clamp((pair - yarn_low) / yarn_span, 0, 1));
        float frequency = exp2(exponent_step * pair) * (frequency_scale * (1 - unscaled) + unscaled);
        if (is_present(factors)) {
            frequency /= load(factors, uvec4(pair, 0, 0, 0));
        }
        int position = int(words_at(address_of(positions, uvec4(at.z, 0, 0, 0))).at[0]);
        vec2 turn = magnitude * cosine_and_sine(position * frequency);
        values = vec2(values.x * turn.x - values.y * turn.y, values.x * turn.y + values.y * turn.x);
    }
    store(result, first, values.x);
    store(result, second, values.y);
}
