/* The primitives in which no value leaves its 128 bits, for both widths. */
#ifndef CPU_LOONGARCH_COMMON_H
#define CPU_LOONGARCH_COMMON_H

#include "cpu/vector/compared.h"
#include "cpu/vector/half_sums.h"
#include "cpu/vector/scalar_gathers.h"

/* An intrinsic, by its name without the prefix; and the type of its integer operands. */
#if LANES == 8
#include <lasxintrin.h>
#define SIMD(name) __lasx_x##name
typedef __m256i simd;
#else
#include <lsxintrin.h>
#define SIMD(name) __lsx_##name
typedef __m128i simd;
#endif

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return SIMD(vfmadd_s)(a, b, c);
}

INLINE vint larger_int(vint a, vint b) {
    return (vint)SIMD(vmax_w)((simd)a, (simd)b);
}

INLINE vfloat square_root(vfloat x) {
    return SIMD(vfsqrt_s)(x);
}

INLINE vint nearest_int(vfloat x) {
    return (vint)SIMD(vftintrne_w_s)(x);
}

INLINE vfloat to_float(vint x) {
    return SIMD(vffint_s_w)((simd)x);
}

INLINE vint in_order(vint x) {
    __asm__ volatile("" : "+f"(x));
    return x;
}

INLINE vfloat from_f16_bits(vint bits) {
    return SIMD(vfcvtl_s_h)(SIMD(vpickev_h)((simd)bits, (simd)bits));
}

INLINE vfloat load_f16(const void *from) {
    return from_f16_bits(load_u16(from));
}

INLINE void store_f16(void *to, vfloat x) {
    simd halves = SIMD(vfcvt_h_s)(x, x);
    store_u16(to, (vint)SIMD(vilvl_h)((simd){0}, halves));
}

INLINE vint with_signs(vint bytes, vint signs) {
    return (vint)SIMD(vsigncov_b)((simd)signs, (simd)bytes);
}

INLINE vint spread_byte(vint bytes, int index) {
    simd x = (simd)bytes;
    return (vint)(index == 0   ? SIMD(vshuf4i_b)(x, 0x00)
                  : index == 1 ? SIMD(vshuf4i_b)(x, 0x55)
                  : index == 2 ? SIMD(vshuf4i_b)(x, 0xaa)
                               : SIMD(vshuf4i_b)(x, 0xff));
}

INLINE vint dot_pairs(vint a, vint b) {
    return (vint)SIMD(vmaddwod_w_h)(SIMD(vmulwev_w_h)((simd)a, (simd)b), (simd)a, (simd)b);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    simd a = (simd)codes, b = (simd)x;
    return in_order((vint)SIMD(vmaddwod_h_b)(SIMD(vmaddwev_h_b)((simd)sum, a, b), a, b));
}

/* Two products fit in 16 bits, since no column has -128. */
INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    simd a = (simd)codes, b = (simd)x, pairs = SIMD(vmaddwod_h_b)(SIMD(vmulwev_h_b)(a, b), a, b);
    return in_order(sum + (vint)SIMD(vhaddw_w_h)(pairs, pairs));
}

#endif
