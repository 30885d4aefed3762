/* The K formats and tq2_0, whose codes lie in planes of 32 bytes. */
#pragma once

#include "blocks.cuh"

struct Plane {
    uint4 halves[2];

    template <class P> METHOD void fetch(P part, u32 offset) {
        halves[0] = part.quad(offset);
        halves[1] = part.from(offset).quad(16);
    }

    METHOD void add_to(Group &g, u32 from, u32 width, u32 to) const {
        g.add_field(0, halves[0], from, width, to);
        g.add_field(1, halves[1], from, width, to);
    }
};

/* tq2_0 and q2_K. */
template <u32 TYPE> struct Crumbs : Format<TYPE, 8, TYPE == Q2_K ? 0 : 1> {
    Plane crumbs;
    u32 scales, factors;

    template <class B> METHOD void fetch(B b, u32 number) {
        crumbs.fetch(b.body, (TYPE == Q2_K ? PLACE(q2_K, codes) : 0) + number / 4 * 32);
        scales = TYPE == Q2_K ? b.tail.word(0) : b.tail.half(0);
        factors = TYPE == Q2_K ? b.body.half(2 * number) : 0x0101;
    }

    METHOD float unit() const {
        return from_f16(scales);
    }

    METHOD float offset_unit() const {
        return from_f16(scales >> 16);
    }

    METHOD Group decode(u32 number) const {
        Group g = {};
        crumbs.add_to(g, number % 4 * 2, 2, 0);
        UNROLLED for (u32 half = 0; half < 2; half++) {
            g.scale[half] = from_f16(scales) * (float)(factors >> 8 * half & 15);
            g.offset[half] = TYPE == Q2_K
                                 ? -from_f16(scales >> 16) * (float)(factors >> (8 * half + 4) & 15)
                                 : 0;
        }
        return g;
    }
};

struct ThreeBits : Format<Q3_K, 8, 4> {
    Plane crumbs, thirds;
    u32 scale, low_factors, high_factors;

    template <class B> METHOD void fetch(B b, u32 number) {
        crumbs.fetch(b.body, PLACE(q3_K, low) + number / 4 * 32);
        thirds.fetch(b.body, 0);
        low_factors = b.tail.half(number % 4 * 2);
        high_factors = b.tail.half(PLACE(q3_K, groups_high) + number % 2 * 2);
        scale = b.tail.half(PLACE(q3_K, scale));
    }

    METHOD float unit() const {
        return from_f16(scale);
    }

    METHOD Group decode(u32 number) const {
        Group g = {};
        crumbs.add_to(g, number % 4 * 2, 2, 0);
        thirds.add_to(g, number, 1, 2);
        u32 factors = (low_factors >> number / 4 * 4 & 0x0f0f) |
                      (high_factors >> number / 2 * 2 & 0x0303) << 4;
        g.scale[0] = from_f16(scale) * (float)((int)(factors & 255) - 32);
        g.scale[1] = from_f16(scale) * (float)((int)(factors >> 8) - 32);
        return g;
    }
};

/* q4_K and q5_K. */
template <u32 TYPE> struct WithHeader : Format<TYPE, 8, 0> {
    uint4 header;
    Plane nibbles, fifths;

    template <class B> METHOD void fetch(B b, u32 number) {
        header = b.body.quad(0);
        nibbles.fetch(b.body,
                      (TYPE == Q5_K ? PLACE(q5_K, low) : PLACE(q4_K, codes)) + number / 2 * 32);
        if (TYPE == Q5_K) {
            fifths.fetch(b.body, PLACE(q5_K, high));
        }
    }

    METHOD float unit() const {
        return from_f16(header.x);
    }

    METHOD float offset_unit() const {
        return from_f16(header.x >> 16);
    }

    METHOD Group decode(u32 number) const {
        u32 shift = number % 4 * 8, first = header.y >> shift, second = header.z >> shift,
            third = header.w >> shift;
        u32 factor = number < 4 ? first & 63 : (first >> 2 & 48) | (third & 15);
        u32 minimum = number < 4 ? second & 63 : (second >> 2 & 48) | (third >> 4 & 15);
        Group g = {};
        g.set_scale(from_f16(header.x) * (float)factor);
        g.offset[0] = g.offset[1] = -from_f16(header.x >> 16) * (float)minimum;
        nibbles.add_to(g, number % 2 * 4, 4, 0);
        if (TYPE == Q5_K) {
            fifths.add_to(g, number, 1, 4);
        }
        return g;
    }
};

struct SixBits : Format<Q6_K, 8, 32> {
    Plane nibbles, crumbs;
    u32 scale, factors;

    template <class B> METHOD void fetch(B b, u32 number) {
        nibbles.fetch(b.body, number / 4 * 64 + number % 2 * 32);
        crumbs.fetch(b.body, PLACE(q6_K, high) + number / 4 * 32);
        factors = b.body.half(PLACE(q6_K, groups) + 2 * number);
        scale = b.tail.half(0);
    }

    METHOD float unit() const {
        return from_f16(scale);
    }

    METHOD Group decode(u32 number) const {
        Group g = {};
        nibbles.add_to(g, number / 2 % 2 * 4, 4, 0);
        crumbs.add_to(g, number % 4 * 2, 2, 4);
        g.scale[0] = from_f16(scale) * (float)(int8_t)factors;
        g.scale[1] = from_f16(scale) * (float)(int8_t)(factors >> 8);
        return g;
    }
};
