/* The vectors of WebAssembly 2.0. */
#define TIER simd128
#define LANES 4
#define INTEGER_COLUMNS 3
#define FLOAT_COLUMNS 4
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"
#define HAS_FROM_F16_BITS
#define LOADS_AHEAD true

#include "cpu/vector/whole_sums.h"
#include "v128.h"

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return a * b + c;
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return wasm_i8x16_swizzle(load_int(table), nibbles);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return sum + dot_pairs(codes & 0x00ff00ff, wasm_i16x8_shr(wasm_i16x8_shl(x, 8), 8)) +
           dot_pairs(wasm_u16x8_shr(codes, 8), wasm_i16x8_shr(x, 8));
}

#include "cpu/vector/all.h"

const cpu_tier cpu_simd128 = {.name = "simd128", .install = install_all, .float_rate = 10};
