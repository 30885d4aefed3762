/* The primitives in GNU C alone, for a tier whose DOT_IN_HALVES is 1 and whose WIDE_OFFSET is 0.
 * It leaves out multiply_add, square_root, in_order, look_up and the gathers, which a compiler does
 * not find by itself. On a big-endian machine, only the float kernels may use it. */
#ifndef CPU_VECTOR_PORTABLE_H
#define CPU_VECTOR_PORTABLE_H

#include "primitives.h"

typedef int16_t vshort __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vushort __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t lane_bytes __attribute__((vector_size(LANES)));
typedef uint16_t lane_halves __attribute__((vector_size(2 * LANES)));

INLINE vint either(vint condition, vint yes, vint no) {
    return (yes & condition) | (no & ~condition);
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return (vfloat)either(a > b, (vint)a, (vint)b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return (vfloat)either(a < b, (vint)a, (vint)b);
}

INLINE vint larger_int(vint a, vint b) {
    return either(a > b, a, b);
}

/* For x within 2^22: adding 1.5 * 2^23 rounds it into the low bits. */
INLINE vint nearest_int(vfloat x) {
    return (vint)((vuint)(x + 0x1.8p23f) - 0x4b400000);
}

INLINE vint every_other(vint a, vint b, int first) {
    vint lanes = {0};
    _Pragma("GCC unroll 8") for (int i = 0; i < LANES / 2; i++) {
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

INLINE vfloat load_f16(const void *from) {
    return widen_f16(load_u16(from));
}

/* A subnormal result is rounded by adding 1/2, whose last place is the f16's. */
INLINE void store_f16(void *to, vfloat x) {
    vint size = (vint)x & INT32_MAX;
    vint normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    vint small = (vint)((vfloat)size + 0.5f) - (vint)splat(0.5f);
    vint bits = either(size < 113 << 23, small, either(normal < 0x7c00, normal, splat_int(0x7c00)));
    store_u16(to, bits | ((size > 0x7f800000) & 0x200) | (shift_right((vint)x, 16) & 0x8000));
}

INLINE vint to_bytes(const vint x[4]) {
    lane_bytes parts[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        parts[i] = __builtin_convertvector(x[i], lane_bytes);
    }
    return load_int(parts);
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
