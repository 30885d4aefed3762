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

/* `factor` divides the frequency. */
DEVICE void rotate(const rotation &p, u32 pair, int position, float factor, float &a, float &b) {
    float unscaled =
        p.yarn_mix * (1 - fminf(fmaxf(((float)pair - p.yarn_low) / p.yarn_span, 0), 1));
    float frequency = exp2f(p.exponent_step * (float)section_of(p, pair).rank) *
                      (p.frequency_scale * (1 - unscaled) + unscaled) / factor;
    float sine, cosine;
    sincosf((float)position * frequency, &sine, &cosine);
    sine = p.flags & TENON_ROPE_INVERSE ? -sine : sine;
    float turned = p.magnitude * (a * cosine - b * sine);
    b = p.magnitude * (a * sine + b * cosine);
    a = turned;
}
