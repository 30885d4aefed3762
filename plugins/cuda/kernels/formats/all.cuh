/* Reading a row of any quantized type. Every kernel that takes weights or a cache comes here. */
#pragma once

#include "codebooks.cuh"
#include "f8.cuh"
#include "k.cuh"
#include "levels.cuh"
#include "small.cuh"

template <u32 TYPE> DEVICE auto decoder_for() {
    if constexpr (TYPE == Q4_0 || TYPE == Q4_1 || TYPE == Q5_0 || TYPE == Q5_1) {
        return Nibbles<TYPE>();
    } else if constexpr (TYPE == Q8_0 || TYPE == Q8_1 || TYPE == Q8_K) {
        return Bytes<TYPE>();
    } else if constexpr (TYPE == Q1_0 || TYPE == Q2_0) {
        return BitsInOrder<TYPE>();
    } else if constexpr (TYPE == TQ1_0) {
        return Trits();
    } else if constexpr (TYPE == TQ2_0 || TYPE == Q2_K) {
        return Crumbs<TYPE>();
    } else if constexpr (TYPE == Q3_K) {
        return ThreeBits();
    } else if constexpr (TYPE == Q4_K || TYPE == Q5_K) {
        return WithHeader<TYPE>();
    } else if constexpr (TYPE == Q6_K) {
        return SixBits();
    } else if constexpr (TYPE == IQ1_S || TYPE == IQ1_M) {
        return Iq1<TYPE>();
    } else if constexpr (TYPE == IQ2_XXS || TYPE == IQ2_XS || TYPE == IQ2_S) {
        return Iq2<TYPE>();
    } else if constexpr (TYPE == IQ3_XXS || TYPE == IQ3_S) {
        return Iq3<TYPE>();
    } else {
        static_assert(TYPE == IQ4_NL || TYPE == IQ4_XS || TYPE == MXFP4 || TYPE == NVFP4);
        return Levels<TYPE>();
    }
}

template <u32 TYPE> using Decoder = decltype(decoder_for<TYPE>());

/* Group `index` of each of a few rows, behind one branch. */
template <int COUNT, class D>
DEVICE void fetch_groups(D *decoders, const Row *rows, u32 index, bool is_wide) {
    if (is_wide) {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            decoders[i].fetch(Block<D, true>(rows[i], index / D::GROUPS), index % D::GROUPS);
        }
    } else {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            decoders[i].fetch(Block<D, false>(rows[i], index / D::GROUPS), index % D::GROUPS);
        }
    }
}

/* Asks for a group's share of its block's bytes, so that all the groups ask for all of it. */
template <class D> DEVICE void prefetch_group(Row row, u64 index, bool is_wide) {
    prefetch_to_l2(row.bodies + index * (is_wide ? D::BODY : D::BODY + D::REST) / D::GROUPS);
    if (D::REST != 0 && is_wide) {
        prefetch_to_l2(row.rests + index * D::REST / D::GROUPS);
    }
}

/* With the zero taken from the codes. Codes that have a zero are small and not negative. */
template <class D> DEVICE Group decode_centred(const D &decoder, u32 index) {
    Group g = decoder.decode(index % D::GROUPS);
    UNROLLED for (int i = 0; D::ZERO != 0 && i < 8; i++) {
        g.codes[i] = (g.codes[i] + (128 - D::ZERO) * EACH_BYTE) ^ 128 * EACH_BYTE;
    }
    return g;
}

/* The centred group that starts at `at`. */
template <u32 TYPE> DEVICE Group load_group(const kernel_operand &x, Index at) {
    Decoder<TYPE> decoder;
    Row row = row_of<Decoder<TYPE>>(x, at);
    fetch_groups<1>(&decoder, &row, at.x / 32, x.is_wide);
    return decode_centred(decoder, at.x / 32);
}

DEVICE Group load_any_group(const kernel_operand &x, Index at) {
    switch (x.type) {
#define PARTS(name, NAME, first, quads, traits)                                                    \
    case NAME:                                                                                     \
        return load_group<NAME>(x, at);
#include "formats/block_parts.inc"
#undef PARTS
    default:
        return {};
    }
}

/* A byte goes into the fraction of 2^23, which is several times as fast as converting it. */
DEVICE void decode_word(u32 codes, float scale, float offset, float to[4]) {
    UNROLLED for (u32 i = 0; i < 4; i++) {
        u32 bits = __byte_perm(codes ^ 128 * EACH_BYTE, 0x4b000000, 0x7440 + i);
        to[i] = fmaf(__uint_as_float(bits) - (0x1p23f + 128), scale, offset);
    }
}

DEVICE bool is_float(u32 type) {
    return type == TENON_TYPE_F32 || type == TENON_TYPE_F16 || type == TENON_TYPE_BF16;
}
