/* The primitives of the IBM Z tiers. An element's index counts from the high end of its lane. */
#ifndef CPU_S390X_VXE_H
#define CPU_S390X_VXE_H

#include "cpu/vector/compared.h"
#include "cpu/vector/half_sums.h"
#include "cpu/vector/scalar_gathers.h"
#include "cpu/vector/soft_f16.h"

#include <vecintrin.h>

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
    __asm__ volatile("" : "+v"(x));
    return x;
}

INLINE vint evens(vint a, vint b) {
    return vec_perm(a, b, (vbyte){0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27});
}

INLINE vint odds(vint a, vint b) {
    return vec_pack((__vector long long)a, (__vector long long)b);
}

INLINE vint load_i8(const void *from) {
    return vec_unpackh(vec_unpackh((vsigned_byte)splat_word(from)));
}

INLINE vint load_u16(const void *from) {
    uint64_t halves;
    memcpy(&halves, from, sizeof halves);
    return (vint)vec_unpackh((vushort)(halves + (vpair){0}));
}

INLINE void store_u16(void *to, vint x) {
    uint64_t halves = ((vpair)vec_pack(x, x))[0];
    memcpy(to, &halves, sizeof halves);
}

INLINE vint to_bytes(const vint x[4]) {
    return (vint)vec_perm(vec_pack(x[0], x[1]), vec_pack(x[2], x[3]),
                          (vbyte){7, 5, 3, 1, 15, 13, 11, 9, 23, 21, 19, 17, 31, 29, 27, 25});
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return vec_perm(load_int(table), load_int(table), (vbyte)nibbles);
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    return vec_perm(bytes, bytes, (vbyte)(((vint){3, 7, 11, 15} - index) * 0x01010101));
}

INLINE vint add_pairs_of_halves(vint sum, vshort a, vshort b) {
    return vec_moadd(a, b, vec_meadd(a, b, sum));
}

INLINE vint dot_pairs(vint a, vint b) {
    return vec_moadd((vshort)a, (vshort)b, vec_mule((vshort)a, (vshort)b));
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    vsigned_byte a = (vsigned_byte)codes, b = (vsigned_byte)x;
    return in_order((vint)vec_moadd(a, b, vec_meadd(a, b, (vshort)sum)));
}

/* Two products fit in 16 bits, since no column has -128. */
INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    vsigned_byte a = (vsigned_byte)codes, b = (vsigned_byte)x;
    return in_order(add_pairs_of_halves(sum, vec_moadd(a, b, vec_mule(a, b)), 1 + (vshort){0}));
}

#endif
