/* The primitives of the POWER tiers, but for f16. */
#ifndef CPU_POWER_VSX_H
#define CPU_POWER_VSX_H

#include "cpu/vector/compared.h"
#include "cpu/vector/scalar_gathers.h"
#include "cpu/vector/whole_sums.h"

/* In strict C it takes these words for its own. */
#pragma push_macro("bool")
#include <altivec.h>
#undef vector
#undef pixel
#pragma pop_macro("bool")

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return vec_madd(a, b, c);
}

INLINE vint larger_int(vint a, vint b) {
    return vec_max(a, b);
}

INLINE vfloat square_root(vfloat x) {
    return vec_sqrt(x);
}

INLINE vint nearest_int(vfloat x) {
    return rounded_by_adding(x);
}

INLINE vint in_order(vint x) {
    __asm__ volatile("" : "+wa"(x));
    return x;
}

INLINE vint evens(vint a, vint b) {
    return vec_pack((__vector long long)a, (__vector long long)b);
}

INLINE vint odds(vint a, vint b) {
    return vec_perm(a, b, (vbyte){4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31});
}

INLINE vint splat_pair(const void *from) {
    uint64_t pair;
    memcpy(&pair, from, sizeof pair);
    return (vint)(pair + (vpair){0});
}

INLINE vint load_i8(const void *from) {
    return vec_unpackh(vec_unpackh((vsigned_byte)splat_word(from)));
}

INLINE vint load_u16(const void *from) {
    return (vint)vec_mergeh((vushort)splat_pair(from), (vushort){0});
}

INLINE void store_u16(void *to, vint x) {
    uint64_t halves = ((vpair)vec_pack(x, x))[1];
    memcpy(to, &halves, sizeof halves);
}

INLINE vint to_bytes(const vint x[4]) {
    return (vint)vec_pack(vec_pack(x[0], x[1]), vec_pack(x[2], x[3]));
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return vec_perm(load_int(table), load_int(table), (vbyte)nibbles);
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    return vec_perm(bytes, bytes, (vbyte)(((vint){0, 4, 8, 12} + index) * 0x01010101));
}

INLINE vint dot_pairs(vint a, vint b) {
    return vec_msum((vshort)a, (vshort)b, splat_int(0));
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    sum = vec_msum((vsigned_byte)x, (vbyte)codes, sum);
    __asm__ volatile("" : "+v"(sum)); /* in_order, in the half of the registers that it can use */
    return sum;
}

#endif
