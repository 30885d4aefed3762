/* The formats with one scale for plain codes. */
#pragma once

#include "blocks.cuh"

/* q4_0, q4_1, q5_0 and q5_1. */
template <u32 TYPE, bool HAS_MINIMUM = HAS_OFFSETS<TYPE>,
          bool HAS_FIFTH = TYPE == Q5_0 || TYPE == Q5_1>
struct Nibbles : Format<TYPE, 1,
                        HAS_MINIMUM ? 0
                        : HAS_FIFTH ? 16
                                    : 8> {
    uint4 nibbles;
    u32 scales, fifths[2];

    template <class B> METHOD void fetch(B b, u32) {
        nibbles = b.body.quad(0);
        scales = HAS_MINIMUM ? b.head.word(0) : b.head.half(0);
        UNROLLED for (u32 half = 0; half < 2; half++) {
            fifths[half] =
                HAS_FIFTH
                    ? b.head.half((HAS_MINIMUM ? PLACE(q5_1, high) : PLACE(q5_0, high)) + 2 * half)
                    : 0;
        }
    }

    METHOD Group decode(u32) const {
        Group g = {};
        g.set_scale(from_f16(scales));
        g.offset[0] = g.offset[1] = HAS_MINIMUM ? from_f16(scales >> 16) : 0;
        UNROLLED for (u32 i = 0; HAS_FIFTH && i < 8; i++) {
            g.codes[i] = spread_bits(fifths[i / 4] >> i % 4 * 4) << 4;
        }
        g.add_field(0, nibbles, 0, 4, 0);
        g.add_field(1, nibbles, 4, 4, 0);
        return g;
    }
};

/* q8_0, q8_1 and q8_K. */
template <u32 TYPE> struct Bytes : Format<TYPE, TYPE == Q8_K ? 8 : 1, 0> {
    uint4 low, high;
    u32 scale;

    template <class B> METHOD void fetch(B b, u32 number) {
        low = b.body.quad(32 * number);
        high = b.body.from(32 * number).quad(16);
        scale = TYPE == Q8_K ? b.head.word(0) : b.head.half(0);
    }

    METHOD float unit() const {
        return TYPE == Q8_K ? __uint_as_float(scale) : from_f16(scale);
    }

    METHOD Group decode(u32) const {
        Group g = {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}, {}, {}};
        g.set_scale(unit());
        return g;
    }
};

/* q1_0 and q2_0. A sign becomes the code 0 or 2, so that both have their zero at 1. */
template <u32 TYPE> struct BitsInOrder : Format<TYPE, TYPE == Q1_0 ? 4 : 2, 1> {
    uint2 bits;
    u32 scale;

    template <class B> METHOD void fetch(B b, u32 number) {
        bits = TYPE == Q1_0 ? uint2{b.body.word(4 * number), 0} : b.body.pair(8 * number);
        scale = b.head.half(0);
    }

    METHOD Group decode(u32) const {
        Group g = {};
        g.set_scale(from_f16(scale));
        UNROLLED for (u32 i = 0; i < 8; i++) {
            u32 byte = (i < 4 ? bits.x : bits.y) >> i % 4 * 8 & 255, halves = byte | byte << 12;
            g.codes[i] = TYPE == Q1_0 ? spread_bits(bits.x >> 4 * i) << 1
                                      : (halves | halves << 6) & 3 * EACH_BYTE;
        }
        return g;
    }
};

/* tq1_0. Each 16 values take one base-3 digit of 16 bytes, but the last take four of four. */
struct Trits : Format<TQ1_0, 8, 1> {
    uint4 fractions[2];
    u32 last[2], scale;

    template <class B> METHOD void fetch(B b, u32 number) {
        UNROLLED for (u32 half = 0; half < 2; half++) {
            fractions[half] = b.body.quad(number < 5 ? 16 * half : 32);
            last[half] = b.tail.half(2 * half);
        }
        scale = b.tail.half(PLACE(tq1_0, scale));
    }

    METHOD float unit() const {
        return from_f16(scale);
    }

    METHOD Group decode(u32 number) const {
        constexpr u32 EVEN = 0x00ff00ff;
        Group g = {};
        g.set_scale(from_f16(scale));
        UNROLLED for (u32 i = 0; i < 8; i++) {
            bool is_last = number == 7 && i >= 4;
            u32 digit = number < 5 ? number : is_last ? i - 4 : 2 * number - 10 + i / 4;
            u32 power = __byte_perm(0x1b090301, 81, digit) & 255;
            u32 bytes = is_last ? last[0] | last[1] << 16 : word_in(fractions[i / 4], i % 4);
            u32 even = ((bytes & EVEN) * power & EVEN) * 3,
                odd = ((bytes >> 8 & EVEN) * power & EVEN) * 3;
            g.codes[i] = __byte_perm(even, odd, 0x7351);
        }
        return g;
    }
};
