/* The rotation of one pair of values. The includer has the scalars that rope.comp has. */

/* A pair's section, and the number that gives its frequency. */
uvec2 section_of(uint pair) {
    uvec4 ends = sections + uvec4(0, sections.xyz) + uvec4(0, 0, sections.xy) + uvec4(0, 0, 0, sections.x);
    if (ends.w == 0) {
        return uvec2(0, pair);
    }
    uint place = pair % ends.w;
    if ((flags & ROPE_INTERLEAVED) != 0) {
        return uvec2(place / 3 < sections[place % 3] ? place % 3 : 3, pair);
    }
    uint number = uint(place >= ends.x) + uint(place >= ends.y) + uint(place >= ends.z);
    return uvec2(number, (flags & ROPE_AXIAL) != 0 ? place - (ends - sections)[number] : pair);
}

int position_of(uint token, uint pair) {
    return int(words_at(address_of(positions, uvec4(token, section_of(pair).x, 0, 0))).at[0]);
}

float factor_of(uint pair) {
    if (is_present(factors)) {
        return load(factors, uvec4(pair, 0, 0, 0));
    }
    return 1;
}

vec2 rotated(vec2 values, uint pair, int position, float factor) {
    float unscaled = yarn_mix * (1 - clamp((pair - yarn_low) / yarn_span, 0, 1));
    float frequency = exp2(exponent_step * section_of(pair).y) * (frequency_scale * (1 - unscaled) + unscaled);
    if (is_present(factors)) {
        frequency /= factor;
    }
    vec2 turn = magnitude * cosine_and_sine(position * frequency);
    turn.y = (flags & ROPE_INVERSE) != 0 ? -turn.y : turn.y;
    return vec2(values.x * turn.x - values.y * turn.y, values.x * turn.y + values.y * turn.x);
}
