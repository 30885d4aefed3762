/* The primitives of an SVE tier, at the length that its file is compiled for. */
#ifndef CPU_ARM_SVE_H
#define CPU_ARM_SVE_H

#include "common.h"

#include <arm_sve.h>

_Static_assert(LANES == __ARM_FEATURE_SVE_BITS / 32, "the flags give another length");

#define ALL svptrue_b8()

INLINE svint8_t as_s8(vint x) {
    return svreinterpret_s8_s32(x);
}

INLINE svint16_t as_s16(vint x) {
    return svreinterpret_s16_s32(x);
}

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return svmla_f32_x(ALL, c, a, b);
}

INLINE vfloat multiply_add_at(vfloat a, const float *b, vfloat c) {
    svfloat32_t lanes;
    __asm__("ld1rw %0.s, %1/z, %2" : "=w"(lanes) : "Upl"(ALL), "Q"(*b));
    return multiply_add(a, lanes, c);
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return svsel_f32(svcmpgt_f32(ALL, a, b), a, b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return svsel_f32(svcmplt_f32(ALL, a, b), a, b);
}

INLINE vint larger_int(vint a, vint b) {
    return svmax_s32_x(ALL, a, b);
}

INLINE vfloat square_root(vfloat x) {
    return svsqrt_f32_x(ALL, x);
}

INLINE vint nearest_int(vfloat x) {
    return svcvt_s32_f32_x(ALL, svrintn_f32_x(ALL, x));
}

INLINE vint pinned(svint32_t x) {
    __asm__ volatile("" : "+w"(x));
    return x;
}

/* It also forgets what has been loaded, which GCC would keep on the stack sooner than load again.
 */
INLINE vint in_order(vint x) {
    __asm__ volatile("" ::: "memory");
    return pinned(x);
}

INLINE vint evens(vint a, vint b) {
    return svuzp1_s32(a, b);
}

INLINE vint odds(vint a, vint b) {
    return svuzp2_s32(a, b);
}

INLINE vfloat in_sum_units(vint x) {
    return to_float(x) * SUM_UNIT;
}

INLINE vint transposed(vint a, vint b, int which) {
    return which ? svtrn2_s32(a, b) : svtrn1_s32(a, b);
}

INLINE vint load_i8(const void *from) {
    return svld1sb_s32(ALL, from);
}

INLINE vint load_u16(const void *from) {
    return svld1uh_s32(ALL, from);
}

INLINE vfloat from_f16_bits(vint bits) {
    return svcvt_f32_f16_x(ALL, svreinterpret_f16_s32(bits));
}

INLINE vfloat load_f16(const void *from) {
    return from_f16_bits(load_u16(from));
}

INLINE void store_u16(void *to, vint x) {
    svst1h_s32(ALL, to, x);
}

INLINE void store_f16(void *to, vfloat x) {
    store_u16(to, svreinterpret_s32_f16(svcvt_f16_f32_x(ALL, x)));
}

INLINE vint to_bytes(const vint x[4]) {
    svint16_t low = svuzp1_s16(as_s16(x[0]), as_s16(x[1])),
              high = svuzp1_s16(as_s16(x[2]), as_s16(x[3]));
    return svreinterpret_s32_s8(svuzp1_s8(svreinterpret_s8_s16(low), svreinterpret_s8_s16(high)));
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return svreinterpret_s32_s8(svtbl_s8(svld1rq_s8(ALL, table), svreinterpret_u8_s32(nibbles)));
}

INLINE vint gather(const uint32_t *table, vint indices) {
    return svreinterpret_s32_u32(svld1_gather_s32index_u32(ALL, table, indices));
}

INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half) {
    svuint32_t indices = svreinterpret_u32_s32(shift_right(load_int(lanes), 16 * half) & 0xffff);
    vint first =
             svreinterpret_s32_u64(svld1_gather_u64index_u64(ALL, table, svunpklo_u64(indices))),
         second =
             svreinterpret_s32_u64(svld1_gather_u64index_u64(ALL, table, svunpkhi_u64(indices)));
    found[0] = evens(first, second);
    found[1] = odds(first, second);
}

INLINE vint spread_byte(vint bytes, int index) {
    svint32_t picks = svindex_s32(index * 0x01010101, 0x04040404);
    return svreinterpret_s32_s8(svtbl_s8(as_s8(bytes), svreinterpret_u8_s32(picks)));
}

INLINE vint dot_pairs(vint a, vint b) {
    return (shift_left(a, 16) >> 16) * (shift_left(b, 16) >> 16) + (a >> 16) * (b >> 16);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return pinned(svdot_s32(sum, as_s8(codes), as_s8(x)));
}

/* GCC would load a scalar and broadcast it, on a vector pipe, when the offset is large. */
INLINE vint dot_add_at(vint sum, vint codes, const int8_t *x, int quad) {
    svint8_t eights;
    __asm__("ld1rd %0.d, %1/z, %2" : "=w"(eights) : "Upl"(ALL), "Q"(*(const int8_t(*)[8])x));
    return pinned(quad ? svdot_lane_s32(sum, as_s8(codes), eights, 1)
                       : svdot_lane_s32(sum, as_s8(codes), eights, 0));
}

#endif
