/* The formats whose codes index tables of four or eight values. */
#pragma once

#include "blocks.cuh"

TABLE u64 iq1_codebook[] = {
#include "formats/codebooks/iq1.inc"
};
TABLE u64 iq2_xxs_codebook[] = {
#include "formats/codebooks/iq2_xxs.inc"
};
TABLE u64 iq2_xs_codebook[] = {
#include "formats/codebooks/iq2_xs.inc"
};
TABLE u64 iq2_s_codebook[] = {
#include "formats/codebooks/iq2_s.inc"
};
TABLE u32 iq3_xxs_codebook[] = {
#include "formats/codebooks/iq3_xxs.inc"
};
TABLE u32 iq3_s_codebook[] = {
#include "formats/codebooks/iq3_s.inc"
};

/* The low four bits are the signs. No magnitude is 0, so no carry leaves a byte. */
DEVICE u32 with_signs(u32 magnitudes, u32 signs) {
    u32 ones = spread_bits(signs);
    return (magnitudes ^ ones * 255) + ones;
}

/* The low seven bits, and an eighth that makes their count even. */
DEVICE u32 with_parity(u32 signs) {
    return (signs & 127) | (__popc(signs & 127) & 1) << 7;
}

DEVICE float odd_number(u32 half) {
    return (float)(2 * half + 1);
}

/* iq2_xxs, iq2_xs and iq2_s. */
template <u32 TYPE> struct Iq2 : Format<TYPE, 8, 0> {
    uint2 words;
    u32 scale, factors, high_bits;

    template <class B> METHOD void fetch(B b, u32 number) {
        words = TYPE == IQ2_S
                    ? uint2{b.body.word(4 * number), b.body.word(PLACE(iq2_s, signs) + 4 * number)}
                    : b.body.pair(8 * number);
        high_bits = TYPE == IQ2_S ? b.body.byte(PLACE(iq2_s, high) + number) : 0;
        factors = TYPE == IQ2_S    ? b.body.byte(PLACE(iq2_s, groups) + number)
                  : TYPE == IQ2_XS ? b.tail.byte(number)
                                   : 0;
        scale = b.head.half(0);
    }

    METHOD float unit() const {
        return from_f16(scale);
    }

    METHOD Group decode(u32) const {
        Group g = {};
        UNROLLED for (u32 i = 0; i < 4; i++) {
            u32 byte = words.x >> 8 * i & 255, half = (i < 2 ? words.x : words.y) >> i % 2 * 16;
            u64 entry = load_constant<u64>(
                TYPE == IQ2_XXS  ? &iq2_xxs_codebook[byte]
                : TYPE == IQ2_XS ? &iq2_xs_codebook[half & 511]
                                 : &iq2_s_codebook[byte | (high_bits >> 2 * i & 3) << 8]);
            u32 signs = TYPE == IQ2_S ? words.y >> 8 * i
                                      : with_parity(TYPE == IQ2_XS ? half >> 9 : words.y >> 7 * i);
            g.codes[2 * i] = with_signs((u32)entry, signs);
            g.codes[2 * i + 1] = with_signs((u32)(entry >> 32), signs >> 4);
        }
        UNROLLED for (u32 half = 0; half < 2; half++) {
            g.scale[half] = from_f16(scale) * 0.125f *
                            odd_number(TYPE == IQ2_XXS ? words.y >> 28 : factors >> 4 * half & 15);
        }
        return g;
    }
};

/* iq3_xxs and iq3_s. */
template <u32 TYPE> struct Iq3 : Format<TYPE, 8, 0> {
    uint2 indices;
    u32 scale, signs[2], factors, ninth_bits;

    template <class B> METHOD void fetch(B b, u32 number) {
        indices = b.body.pair(8 * number);
        signs[0] = TYPE == IQ3_S ? b.tail.half(PLACE(iq3_s, signs) + 4 * number)
                                 : b.body.word(PLACE(iq3_xxs, words) + 4 * number);
        signs[1] = TYPE == IQ3_S ? b.tail.half(PLACE(iq3_s, signs) + 2 + 4 * number) : 0;
        ninth_bits = TYPE == IQ3_S ? b.tail.byte(number) : 0;
        factors = TYPE == IQ3_S ? b.tail.byte(PLACE(iq3_s, groups) + number / 2) : 0;
        scale = b.head.half(0);
    }

    METHOD float unit() const {
        return from_f16(scale);
    }

    METHOD Group decode(u32 number) const {
        Group g = {};
        UNROLLED for (u32 i = 0; i < 8; i++) {
            u32 index = ((i < 4 ? indices.x : indices.y) >> i % 4 * 8 & 255) | (ninth_bits >> i & 1)
                                                                                   << 8;
            g.codes[i] =
                with_signs(load_constant<u32>(TYPE == IQ3_S ? &iq3_s_codebook[index]
                                                            : &iq3_xxs_codebook[index]),
                           TYPE == IQ3_S ? signs[i / 4] >> i % 4 * 4
                                         : with_parity(signs[0] >> i / 2 * 7) >> i % 2 * 4);
        }
        g.set_scale(from_f16(scale) * (TYPE == IQ3_S ? odd_number(factors >> number % 2 * 4 & 15)
                                                     : odd_number(signs[0] >> 28) * 0.25f));
        return g;
    }
};

/* iq1_s and iq1_m. The codes are in eighths, so that they hold each entry's shift. */
template <u32 TYPE> struct Iq1 : Format<TYPE, 8, 9> {
    uint2 scales;
    u32 low_bits, high_bits;

    template <class B> METHOD void fetch(B b, u32 number) {
        low_bits = b.body.word(4 * number);
        high_bits = b.body.half((TYPE == IQ1_M ? PLACE(iq1_m, nibbles) : PLACE(iq1_s, groups)) +
                                2 * number);
        scales = TYPE == IQ1_M ? b.tail.pair(0) : uint2{b.head.half(0), 0};
    }

    METHOD float unit() const {
        u32 tops = __byte_perm(scales.x, scales.y, 0x7531) >> 4 & 15 * EACH_BYTE;
        return from_f16(TYPE == IQ1_S ? scales.x : __byte_perm(tops | tops >> 4, 0, 0x20));
    }

    METHOD Group decode(u32 number) const {
        Group g = {};
        UNROLLED for (u32 i = 0; i < 4; i++) {
            u32 high = high_bits >> (TYPE == IQ1_M ? 4 : 3) * i;
            bool is_lowered = TYPE == IQ1_M ? high & 8 : high_bits >> 15;
            u64 entry =
                load_constant<u64>(&iq1_codebook[(high & 7) << 8 | (low_bits >> 8 * i & 255)]);
            UNROLLED for (u32 j = 0; j < 2; j++) {
                u32 raised = (((u32)(entry >> 32 * j) & 3 * EACH_BYTE) + EACH_BYTE) & 3 * EACH_BYTE;
                g.codes[2 * i + j] = raised << 3 | (is_lowered ? 0 : 2 * EACH_BYTE);
            }
        }
        float scale = unit() * 0.125f;
        if (TYPE == IQ1_S) {
            g.set_scale(scale * odd_number(high_bits >> 12 & 7));
            return g;
        }
        u32 factors = (number < 4 ? scales.x : scales.y) >> (number / 2 % 2 * 16 + number % 2 * 6);
        g.scale[0] = scale * odd_number(factors & 7);
        g.scale[1] = scale * odd_number(factors >> 3 & 7);
        return g;
    }
};
