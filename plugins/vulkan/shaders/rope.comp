/* Rotary positions. A thread has a pair of values, or two of those that are only copied. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"

const uint INVERSE = 1, INTERLEAVED = 4, AXIAL = 8; /* as in <tenon/ops.h> */

PARAMETERS {
    operand result, x, positions, factors;
    SCALARS uint pairs;
    bool pairs_halves;
    float exponent_step; /* of a pair's frequency, in base 2 */
    float frequency_scale, magnitude, yarn_mix, yarn_low, yarn_span;
    uvec4 sections;
    uint flags, offset;
};

/* A pair's section, and the number that gives its frequency. */
uvec2 section_of(uint pair) {
    uvec4 ends = sections + uvec4(0, sections.xyz) + uvec4(0, 0, sections.xy) + uvec4(0, 0, 0, sections.x);
    if (ends.w == 0) {
        return uvec2(0, pair);
    }
    uint place = pair % ends.w;
    if ((flags & INTERLEAVED) != 0) {
        return uvec2(place / 3 < sections[place % 3] ? place % 3 : 3, pair);
    }
    uint number = uint(place >= ends.x) + uint(place >= ends.y) + uint(place >= ends.z);
    return uvec2(number, (flags & AXIAL) != 0 ? place - (ends - sections)[number] : pair);
}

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
        uvec2 section = section_of(pair);
        float unscaled = yarn_mix * (1 - clamp((pair - yarn_low) / yarn_span, 0, 1));
        float frequency = exp2(exponent_step * section.y) * (frequency_scale * (1 - unscaled) + unscaled);
        if (is_present(factors)) {
            frequency /= load(factors, uvec4(pair, 0, 0, 0));
        }
        int position = int(words_at(address_of(positions, uvec4(at.z, section.x, 0, 0))).at[0]);
        vec2 turn = magnitude * cosine_and_sine(position * frequency);
        turn.y = (flags & INVERSE) != 0 ? -turn.y : turn.y;
        values = vec2(values.x * turn.x - values.y * turn.y, values.x * turn.y + values.y * turn.x);
    }
    store(result, first, values.x);
    store(result, second, values.y);
}
