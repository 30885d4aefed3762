/* Relaxed SIMD. Its dot products are the same on every engine only while one side is under 128. */
#define TIER relaxed
#define LANES 4
#define INTEGER_COLUMNS 4
#define FLOAT_COLUMNS 4
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_FROM_F16_BITS
#define LOADS_AHEAD true

#include "cpu/vector/half_sums.h"
#include "v128.h"

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return (vfloat)wasm_f32x4_relaxed_madd((v128_t)a, (v128_t)b, (v128_t)c);
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return wasm_i8x16_relaxed_swizzle(load_int(table), nibbles);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return dot_join(sum, wasm_i16x8_relaxed_dot_i8x16_i7x16(x, codes));
}

INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    vint low = wasm_i16x8_relaxed_dot_i8x16_i7x16(x, codes & 0x7f7f7f7f),
         top = wasm_i16x8_relaxed_dot_i8x16_i7x16(x, shift_right(codes, 7) & 0x01010101);
    return sum + dot_total(wasm_i16x8_sub(low, wasm_i16x8_shl(top, 7)));
}

#include "cpu/vector/all.h"

const cpu_tier cpu_relaxed = {.name = "relaxed", .install = install_all, .float_rate = 16};
