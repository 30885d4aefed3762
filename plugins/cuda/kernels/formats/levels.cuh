/* The formats whose nibbles choose among 16 levels, which are kept in four registers. */
#pragma once

#include "blocks.cuh"

template <bool IS_FP4> DEVICE constexpr u32 level_word(int i) {
    constexpr int8_t iq4[16] = {
#include "formats/codebooks/iq4.inc"
    };
    constexpr int8_t fp4[16] = {
#include "formats/codebooks/fp4.inc"
    };
    u32 word = 0;
    for (int j = 4 * i + 3; j >= 4 * i; j--) {
        word = word << 8 | (u8)(IS_FP4 ? fp4[j] : iq4[j]);
    }
    return word;
}

/* The levels of the low four nibbles, one to a byte. */
template <bool IS_FP4> DEVICE u32 four_levels(u32 nibbles) {
    constexpr u32 A = level_word<IS_FP4>(0), B = level_word<IS_FP4>(1), C = level_word<IS_FP4>(2),
                  D = level_word<IS_FP4>(3);
    return __byte_perm(__byte_perm(A, B, nibbles), __byte_perm(C, D, nibbles),
                       0x3210 | (nibbles >> 1 & 0x4444));
}

/* iq4_nl, iq4_xs, mxfp4 and nvfp4. */
template <u32 TYPE> struct Levels : Format<TYPE, TYPE == IQ4_XS ? 8 : TYPE == NVFP4 ? 2 : 1, 0> {
    static constexpr bool IS_FP4 = TYPE == MXFP4 || TYPE == NVFP4;
    uint4 nibbles;
    u32 head, low_factors;

    template <class B> METHOD void fetch(B b, u32 number) {
        nibbles = b.body.quad(16 * number);
        head = TYPE == MXFP4    ? b.head.byte(0)
               : TYPE == IQ4_XS ? b.head.word(0)
                                : b.head.half(2 * number);
        low_factors = TYPE == IQ4_XS ? b.head.word(PLACE(iq4_xs, groups_low)) : 0;
    }

    METHOD float scale_of(u32 number, u32 half) const {
        if (TYPE == MXFP4) {
            return __uint_as_float(head < 2 ? 0x200000 << head : (head - 1) << 23);
        }
        if (TYPE == NVFP4) {
            u32 byte = head >> 8 * half & 255, bits = byte == 127 ? 0 : byte & 127;
            return bits < 8 ? (float)bits / 1024 : __uint_as_float((bits << 20) + (119 << 23));
        }
        u32 factor = (head >> (16 + 2 * number) & 3) << 4 | (low_factors >> 4 * number & 15);
        return from_f16(head) * (TYPE == IQ4_XS ? (float)((int)factor - 32) : 1);
    }

    METHOD float unit() const {
        return from_f16(head);
    }

    METHOD Group decode(u32 number) const {
        Group g = {{}, {scale_of(number, 0), scale_of(number, 1)}, {}};
        /* From a byte's low value to its high, in words. */
        constexpr u32 GAP = TYPE == NVFP4 ? 2 : 4;
        UNROLLED for (u32 i = 0; i < 4; i++) {
            u32 first = four_levels<IS_FP4>(word_in(nibbles, i)),
                second = four_levels<IS_FP4>(word_in(nibbles, i) >> 16);
            u32 low = i / GAP * 2 * GAP + i % GAP;
            g.codes[low] = __byte_perm(first, second, 0x6420);
            g.codes[low + GAP] = __byte_perm(first, second, 0x7531);
        }
        return g;
    }
};
