/* Finding and reading the blocks of a quantized operand. formats/block_parts.inc gives their parts,
 * and plugins/formats/ draws every layout.
 *
 * A decoder is a struct for one group of 32 values, the `number`th of its block. `fetch` only loads
 * and `decode` only computes, so that a kernel can work between the two. In a block of 256, every
 * scale is a small multiple of what `unit` gives, and every offset of `offset_unit`. */
#pragma once

#include "../floats.cuh"
#include "formats/blocks.h"

enum : u32 { BY_16 = 1, OFFSETS = 2 };

#define PARTS(name, NAME, first, quads, traits) constexpr u32 NAME = TENON_TYPE_##NAME;
#include "formats/block_parts.inc"
#undef PARTS

template <u32 TYPE> struct Parts;
#define PARTS(name, NAME, first, quads, traits)                                                    \
    template <> struct Parts<NAME> {                                                               \
        static constexpr u32 HEAD = AT(name, first), BODY = 16 * (quads), TRAITS = (traits);       \
        static constexpr u32 REST = sizeof(block_##name) - BODY;                                   \
    };                                                                                             \
    using name##_parts = Parts<NAME>;
#include "formats/block_parts.inc"
#undef PARTS

/* Where a field starts in the head, the body or the tail that holds it. */
template <class P, u32 START>
constexpr u32 PLACE_IN_PART = START < P::HEAD
                                  ? START
                                  : START - P::HEAD - (START < P::HEAD + P::BODY ? 0 : P::BODY);
#define PLACE(type, field) (PLACE_IN_PART<type##_parts, AT(type, field)>)

template <u32 TYPE> constexpr bool SCALES_BY_16 = (Parts<TYPE>::TRAITS & BY_16) != 0;
template <u32 TYPE> constexpr bool HAS_OFFSETS = (Parts<TYPE>::TRAITS & OFFSETS) != 0;

/* What a decoder says of its format: the groups in a block, and the code of 0. */
template <u32 ITS_TYPE, u32 ITS_GROUPS, int ITS_ZERO> struct Format : Parts<ITS_TYPE> {
    static constexpr u32 TYPE = ITS_TYPE, GROUPS = ITS_GROUPS;
    static constexpr int ZERO = ITS_ZERO;
};

/* 32 values: scale * (code - ZERO) + offset, with a scale and an offset for each 16. */
struct Group {
    u32 codes[8]; /* signed bytes */
    float scale[2], offset[2];

    METHOD void set_scale(float value) {
        scale[0] = scale[1] = value;
    }

    /* Adds `width` bits of each of 16 bytes to half of the codes, at bit `to`. */
    METHOD void add_field(int half, uint4 bytes, u32 from, u32 width, u32 to) {
        UNROLLED for (int i = 0; i < 4; i++) {
            codes[4 * half + i] |= (word_in(bytes, i) >> from & EACH_BYTE * ((1 << width) - 1))
                                   << to;
        }
    }
};

/* The low four bits, one to a byte. */
DEVICE u32 spread_bits(u32 bits) {
    return (bits & 15) * 0x00204081 & EACH_BYTE;
}

/* One of the three parts of a block, at a multiple of ALIGNMENT. */
template <u32 ALIGNMENT> struct Part {
    const char *start;

    /* Constant offsets from this one become part of the loads. */
    METHOD Part from(u32 offset) const {
        return {start + offset};
    }

    METHOD u32 byte(u32 offset) const {
        return load_constant<u8>(start + offset);
    }

    METHOD u32 half(u32 offset) const {
        return load_constant<u16>(start + offset);
    }

    METHOD u32 word(u32 offset) const {
        return ALIGNMENT >= 4 ? load_constant<u32>(start + offset)
                              : half(offset) | from(offset).half(2) << 16;
    }

    METHOD uint2 pair(u32 offset) const {
        return ALIGNMENT >= 8 ? load_constant<uint2>(start + offset)
                              : uint2{word(offset), from(offset).word(4)};
    }

    /* Unless it is aligned, this reads the whole words that it touches. */
    METHOD uint4 quad(u32 offset) const {
        if (ALIGNMENT == 16) {
            return load_constant<uint4>(start + offset);
        }
        u32 skew = ALIGNMENT >= 4 ? 0 : (uintptr_t)start % 4, words[5];
        UNROLLED for (u32 i = 0; i < 5; i++) {
            words[i] = i < 4 || skew ? load_constant<u32>(start - skew + offset + 4ull * i) : 0;
        }
        UNROLLED for (int i = 0; i < 4; i++) {
            words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
        }
        return {words[0], words[1], words[2], words[3]};
    }
};

/* If it is wide, its bodies are together, and so are its heads and tails. Else both are its start.
 */
struct Row {
    const char *bodies, *rests;
};

template <class F> DEVICE Row row_of(const kernel_operand &x, Index at) {
    u32 unit_rows = x.is_wide ? x.unit_rows : 0, place = x.is_wide ? at.y & (unit_rows - 1) : 0;
    u64 blocks = x.shape[0] / (32 * F::GROUPS);
    const char *unit = row_address(x, {0, at.y - place, at.z, at.w});
    return {unit + blocks * (place * F::BODY),
            unit + blocks * (unit_rows * F::BODY + place * F::REST)};
}

template <class F, bool IS_WIDE> struct Block {
    static constexpr u32 LEAST = F::REST % 4 == 0 ? 4 : F::REST % 2 == 0 ? 2 : 1;
    Part<LEAST> head, tail;
    Part<IS_WIDE ? 16 : LEAST> body;

    METHOD Block(Row row, u64 index) {
        head.start = row.rests + index * (IS_WIDE ? F::REST : F::REST + F::BODY);
        body.start = IS_WIDE ? row.bodies + index * F::BODY : head.start + F::HEAD;
        tail.start = head.start + F::HEAD + (IS_WIDE ? 0 : F::BODY);
    }
};
