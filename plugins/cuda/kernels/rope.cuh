/* The rotation of one pair of values. */
#pragma once

#include "common.cuh"

struct RopeSection {
    u32 number, rank; /* the second gives a pair its frequency */
};

DEVICE RopeSection section_of(const rotation &p, u32 pair) {
    u32 all = p.sections[0] + p.sections[1] + p.sections[2] + p.sections[3];
    if (all == 0) {
        return {0, pair};
    }
    u32 place = pair % all, number = 0;
    if (p.flags & TENON_ROPE_INTERLEAVED) {
        return {place / 3 < p.sections[place % 3] ? place % 3 : 3, pair};
    }
    while (place >= p.sections[number]) {
        place -= p.sections[number++];
    }
    return {number, p.flags & TENON_ROPE_AXIAL ? place : pair};
}

/* Before its factor divides it. */
DEVICE float frequency_of(const rotation &p, u32 pair) {
    float unscaled =
        p.yarn_mix * (1 - fminf(fmaxf(((float)pair - p.yarn_low) / p.yarn_span, 0), 1));
    return exp2f(p.exponent_step * (float)section_of(p, pair).rank) *
           (p.frequency_scale * (1 - unscaled) + unscaled);
}

/* A rotation and a magnitude. */
struct Turn {
    float cosine, sine;

    METHOD void apply(float &a, float &b) const {
        float turned = a * cosine - b * sine;
        b = a * sine + b * cosine;
        a = turned;
    }
};

DEVICE Turn turn_of(const rotation &p, float frequency, int position) {
    float sine, cosine;
    sincosf((float)position * frequency, &sine, &cosine);
    return {p.magnitude * cosine, p.magnitude * (p.flags & TENON_ROPE_INVERSE ? -sine : sine)};
}
