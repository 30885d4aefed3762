/* Reading the fields of a block in a strip. Offsets are those in a plain block, whose bits
 * plugins/formats/ draws. */
#ifndef CPU_VECTOR_FIELDS_H
#define CPU_VECTOR_FIELDS_H

#include "formats/blocks.h"
#include "primitives.h"

INLINE vint word_at(const char *block, int offset) {
    return load_int(block + (ptrdiff_t)offset * LANES);
}

/* An f16 that leads or ends its block. */
INLINE vfloat half_at(const char *block, int offset) {
    return load_f16(block + (ptrdiff_t)offset * LANES);
}

INLINE vint bits_of(vint x, int from, int width) {
    return shift_right(x, from) & ((1 << width) - 1);
}

/* `width` bits, from bit `from` of the words that start at `offset`; they lie in one word. */
INLINE vint bits_at(const char *block, int offset, int from, int width) {
    return bits_of(word_at(block, offset + from / 32 * 4), from % 32, width);
}

/* `width` bits of every byte, moved from bit `from` to bit `to`. */
INLINE vint byte_bits(vint x, int from, int width, int to) {
#ifdef HAS_BYTE_SHIFTS
    if (from + width == 8 && to == 0) {
        return (vint)((vbyte)x >> from);
    }
#endif
    x = from > to ? shift_right(x, from - to) : shift_left(x, to - from);
    return x & (int32_t)(0x01010101u * (((1u << width) - 1) << to));
}

/* Bytes 2 * index and the next, of each lane, as two i16. */
INLINE vint byte_pair(vint bytes, int index) {
    bytes = shift_right(bytes, 16 * index);
    return (bytes & 0xff) | (shift_left(bytes, 8) & 0xff0000);
}

/* Of 32 values in sixteen bytes at `offset`, the low nibbles first. */
INLINE vint nibbles_at(const char *block, int offset, int quad) {
    return byte_bits(word_at(block, offset + quad % 4 * 4), quad / 4 * 4, 4, 0);
}

/* Of 256 values in 64 bytes at `offset`: each 32 bytes hold four runs of 32 values. */
INLINE vint crumbs_at(const char *block, int offset, int quad) {
    return byte_bits(word_at(block, offset + quad / 32 * 32 + quad % 8 * 4), quad / 8 % 4 * 2, 2,
                     0);
}

/* 0xff in each byte whose bit is set, of the four from bit 4 * `half` of the lane's byte `index`.
 */
INLINE vbyte bit_masks(vint bytes, int index, int half) {
    vbyte bits = (vbyte)splat_int((int32_t)(0x08040201u << 4 * half));
    return (vbyte)(((vbyte)spread_byte(bytes, index) & bits) == bits);
}

INLINE vint plus_bytes(vint bytes, int offset) {
    return (vint)((vbyte)bytes + (uint8_t)offset);
}

INLINE vfloat leading_scale(const char *block, UNUSED int group) {
    return half_at(block, 0);
}

/* The two f16 of a block's first word. */
INLINE vfloat first_scale(const char *block, UNUSED int group) {
    return from_f16_bits(bits_at(block, 0, 0, 16));
}

INLINE vfloat second_scale(const char *block, UNUSED int group) {
    return from_f16_bits(bits_at(block, 0, 16, 16));
}

#endif
