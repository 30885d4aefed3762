/* The primitives of an RVV 1.0 tier, at the length that its file is compiled for. */
#ifndef CPU_RISCV_RVV_H
#define CPU_RISCV_RVV_H

#include "cpu/vector/portable.h"

#include <riscv_vector.h>

_Static_assert(__riscv_v_fixed_vlen == 32 * LANES, "give -march to configure, not to make");

typedef vuint8m1_t byte_register;
typedef vuint32m1_t word_register;
typedef vuint64m2_t pair_register;

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return MULTIPLY_ADD(a, b, c);
}

INLINE vfloat square_root(vfloat x) {
    return __builtin_elementwise_sqrt(x);
}

INLINE vint in_order(vint x) {
    word_register held = (vuint)x;
    __asm__ volatile("" : "+vr"(held) : : "memory"); /* or Clang loads a whole block first */
    vuint back = held;
    return (vint)back;
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    byte_register indices = (vbyte)nibbles;
    vbyte found =
        __riscv_vrgather(__riscv_vle8_v_u8m1((const uint8_t *)table, 16), indices, VECTOR_BYTES);
    return (vint)found;
}

INLINE vint gather(const uint32_t *table, vint indices) {
    word_register offsets = (vuint)indices * 4;
    vuint found = __riscv_vluxei32(table, offsets, LANES);
    return (vint)found;
}

INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half) {
    word_register offsets = (vuint)(shift_right(load_int(lanes), 16 * half) & 0xffff) * 8;
    pair_register entries = __riscv_vluxei32(table, offsets, LANES);
    vuint low = __riscv_vnsrl(entries, 0, LANES), high = __riscv_vnsrl(entries, 32, LANES);
    found[0] = (vint)low;
    found[1] = (vint)high;
}

/* These have an element for each byte of a vector, and so span two or four registers. */
typedef int16_t byte_shorts __attribute__((vector_size(2 * VECTOR_BYTES)));
typedef int32_t byte_ints __attribute__((vector_size(4 * VECTOR_BYTES)));
/* The same bits, to be cut in halves. */
typedef uint64_t lane_longs __attribute__((vector_size(2 * VECTOR_BYTES)));
typedef uint64_t pair_longs __attribute__((vector_size(4 * VECTOR_BYTES)));
typedef uint32_t pair_words __attribute__((vector_size(2 * VECTOR_BYTES)));

INLINE byte_shorts byte_products(vint codes, vint x) {
    return __builtin_convertvector((vsigned_byte)codes, byte_shorts) *
           __builtin_convertvector((vsigned_byte)x, byte_shorts);
}

/* RVV has no dot product, so each byte of a lane keeps a widened sum of its own until the group
 * ends. Two products of wide codes fill 16 bits. */
INLINE vint dot_add_group(vint sum, const vint *codes, const int8_t *x, int quads, bool is_wide) {
    byte_shorts shorts = {0};
    byte_ints ints = {0};
    vint splats[8]; /* all first, since each change of element width is an instruction */
    UNROLLED for (ptrdiff_t q = 0; q < quads; q++) {
        splats[q] = in_order(splat_aligned_word(x + 4 * q));
    }
    UNROLLED for (int q = 0; q < quads; q++) {
        shorts += byte_products(codes[q], splats[q]);
        if (is_wide && q % 2 == 1) {
            ints += __builtin_convertvector(shorts, byte_ints);
            shorts = (byte_shorts){0};
        }
    }
    lane_longs lanes =
        is_wide ? (lane_longs)(__builtin_convertvector((pair_longs)ints, pair_words) +
                               __builtin_convertvector((pair_longs)ints >> 32, pair_words))
                : (lane_longs)shorts;
    vint low = __builtin_convertvector(lanes, vint),
         high = __builtin_convertvector(lanes >> 32, vint);
    return in_order(is_wide ? sum + low + high : dot_join(sum, dot_join(low, high)));
}

#endif
