/* The primitives of the 128-bit tiers, but for their dot products of bytes. */
#ifndef CPU_ARM_NEON_H
#define CPU_ARM_NEON_H

#include "common.h"
#include "cpu/vector/scalar_gathers.h"

#include <arm_neon.h>

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return vfmaq_f32(c, a, b);
}

/* GCC would spend a vector pipe on a broadcast that is used twice. */
INLINE vfloat multiply_add_at(vfloat a, const float *b, vfloat c) {
    __asm__("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(c) : "w"(a), "w"(*b));
    return c;
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

INLINE vint larger_int(vint a, vint b) {
    return vmaxq_s32(a, b);
}

INLINE vfloat square_root(vfloat x) {
    return vsqrtq_f32(x);
}

INLINE vint nearest_int(vfloat x) {
    return vcvtnq_s32_f32(x);
}

INLINE vfloat in_sum_units(vint x) {
    return vcvtq_n_f32_s32(x, 23);
}

INLINE vint in_order(vint x) {
    __asm__ volatile("" : "+w"(x));
    return x;
}

INLINE vint evens(vint a, vint b) {
    return vuzp1q_s32(a, b);
}

INLINE vint odds(vint a, vint b) {
    return vuzp2q_s32(a, b);
}

INLINE vint transposed(vint a, vint b, int which) {
    return which ? vtrn2q_s32(a, b) : vtrn1q_s32(a, b);
}

INLINE vint load_i8(const void *from) {
    return vmovl_s16(vget_low_s16(vmovl_s8(vget_low_s8((int8x16_t)splat_word(from)))));
}

INLINE vint load_u16(const void *from) {
    return (vint)vmovl_u16((uint16x4_t)vld1_u8(from));
}

INLINE vfloat load_f16(const void *from) {
    return vcvt_f32_f16((float16x4_t)vld1_u8(from));
}

INLINE void store_u16(void *to, vint x) {
    vst1_u8(to, (uint8x8_t)vmovn_s32(x));
}

INLINE void store_f16(void *to, vfloat x) {
    vst1_u8(to, (uint8x8_t)vcvt_f16_f32(x));
}

INLINE vint to_bytes(const vint x[4]) {
    return (vint)vuzp1q_s8((int8x16_t)vuzp1q_s16((int16x8_t)x[0], (int16x8_t)x[1]),
                           (int8x16_t)vuzp1q_s16((int16x8_t)x[2], (int16x8_t)x[3]));
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return (vint)vqtbl1q_s8(vld1q_s8(table), (uint8x16_t)nibbles);
}

INLINE vint spread_byte(vint bytes, int index) {
    return (vint)vqtbl1q_u8((uint8x16_t)bytes,
                            (uint8x16_t)(((vint){0, 4, 8, 12} + index) * 0x01010101));
}

INLINE vint dot_pairs(vint a, vint b) {
    return vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                      vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

#endif
