/* The primitives that the WebAssembly tiers share. */
#ifndef CPU_WASM_V128_H
#define CPU_WASM_V128_H

#include "cpu/vector/scalar_gathers.h"
#include "cpu/vector/soft_f16.h"

#include <wasm_simd128.h>

INLINE vfloat larger(vfloat a, vfloat b) {
    return (vfloat)wasm_f32x4_pmax((v128_t)b, (v128_t)a);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return (vfloat)wasm_f32x4_pmin((v128_t)b, (v128_t)a);
}

INLINE vint larger_int(vint a, vint b) {
    return wasm_i32x4_max(a, b);
}

INLINE vfloat square_root(vfloat x) {
    return (vfloat)wasm_f32x4_sqrt((v128_t)x);
}

INLINE vint nearest_int(vfloat x) {
    return rounded_by_adding(x);
}

/* The engine orders the instructions again, whatever the compiler does. */
INLINE vint in_order(vint x) {
    return x;
}

INLINE vint evens(vint a, vint b) {
    return wasm_i32x4_shuffle(a, b, 0, 2, 4, 6);
}

INLINE vint odds(vint a, vint b) {
    return wasm_i32x4_shuffle(a, b, 1, 3, 5, 7);
}

INLINE vint load_i8(const void *from) {
    return wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(from)));
}

INLINE vint load_u16(const void *from) {
    return wasm_u32x4_load16x4(from);
}

INLINE void store_u16(void *to, vint x) {
    wasm_v128_store64_lane(to, wasm_u16x8_narrow_i32x4(x, x), 0);
}

INLINE vint to_bytes(const vint x[4]) {
    return wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(x[0], x[1]),
                                   wasm_i16x8_narrow_i32x4(x[2], x[3]));
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    return wasm_i8x16_swizzle(bytes, ((vint){0, 4, 8, 12} + index) * 0x01010101);
}

INLINE vint dot_pairs(vint a, vint b) {
    return wasm_i32x4_dot_i16x8(a, b);
}

#endif
