/* The primitives in GNU C alone, for a tier whose DOT_IN_HALVES is 1 and whose WIDE_OFFSET is 0.
 * It leaves out multiply_add, square_root, in_order, look_up and the gathers, which a compiler does
 * not find by itself.  */
#ifndef CPU_VECTOR_PORTABLE_H
#define CPU_VECTOR_PORTABLE_H

#include "compared.h"
#include "soft_f16.h"

typedef int8_t lane_bytes __attribute__((vector_size(LANES)));
typedef uint16_t lane_halves __attribute__((vector_size(2 * LANES)));

INLINE vint larger_int(vint a, vint b) {
    return either(a > b, a, b);
}

INLINE vint nearest_int(vfloat x) {
    return rounded_by_adding(x);
}

INLINE vint every_other(vint a, vint b, int first) {
    vint lanes = {0};
    _Pragma("GCC unroll 16") for (int i = 0; i < LANES / 2; i++) {
        lanes[i] = a[first + 2 * i];
        lanes[LANES / 2 + i] = b[first + 2 * i];
    }
    return lanes;
}

INLINE vint evens(vint a, vint b) {
    return every_other(a, b, 0);
}

INLINE vint odds(vint a, vint b) {
    return every_other(a, b, 1);
}

INLINE vint load_i8(const void *from) {
    lane_bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, vint);
}

INLINE vint load_u16(const void *from) {
    lane_halves halves;
    memcpy(&halves, from, sizeof halves);
    return __builtin_convertvector(halves, vint);
}

INLINE void store_u16(void *to, vint x) {
    lane_halves halves = __builtin_convertvector(x, lane_halves);
    memcpy(to, &halves, sizeof halves);
}

INLINE vint to_bytes(const vint x[4]) {
    lane_bytes parts[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        parts[i] = __builtin_convertvector(x[i], lane_bytes);
    }
    vint bytes = load_int(parts);
    for (int i = 0; CPU_IS_BIG_ENDIAN && i < LANES; i++) {
        bytes[i] = (int32_t)__builtin_bswap32((uint32_t)bytes[i]);
    }
    return bytes;
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    return (vint)(((vuint)bytes >> 8 * index & 0xff) * 0x01010101);
}

INLINE vushort even_bytes(vint x) {
    return (vushort)((vshort)((vushort)x << 8) >> 8);
}

INLINE vushort odd_bytes(vint x) {
    return (vushort)((vshort)x >> 8);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order((vint)((vushort)sum + ((vushort)codes & 0xff) * even_bytes(x) +
                           ((vushort)codes >> 8) * odd_bytes(x)));
}

INLINE vint dot_join(vint sum, vint other) {
    return (vint)((vushort)sum + (vushort)other);
}

INLINE vint dot_total(vint sum) {
    return (shift_left(sum, 16) >> 16) + (sum >> 16);
}

INLINE vint dot_factor(vint bytes, int index) {
    return shift_left(bytes, 24 - 8 * index) >> 24;
}

INLINE vint dot_scaled(vint sum, vint factor) {
    return dot_total(sum) * factor;
}

INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    return in_order(sum + dot_total((vint)(even_bytes(codes) * even_bytes(x) +
                                           odd_bytes(codes) * odd_bytes(x))));
}

INLINE vint dot_pairs(vint a, vint b) {
    return (shift_left(a, 16) >> 16) * (shift_left(b, 16) >> 16) + (a >> 16) * (b >> 16);
}

#endif
