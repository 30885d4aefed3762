/* The primitives of an RVV 1.0 tier, at the length that its file is compiled for. */
#ifndef CPU_RISCV_RVV_H
#define CPU_RISCV_RVV_H

#include <riscv_vector.h>

/* The kernels have at most 16 lanes, which is half of the longest register. */
#if __riscv_v_fixed_vlen == 1024
enum { LANES = 16 };
typedef vuint8mf2_t byte_register;
typedef vuint32mf2_t word_register;
#define load_byte_register __riscv_vle8_v_u8mf2
#else
enum { LANES = __riscv_v_fixed_vlen / 32 };
typedef vuint8m1_t byte_register;
typedef vuint32m1_t word_register;
#define load_byte_register __riscv_vle8_v_u8m1
#endif

enum {
    INTEGER_COLUMNS = 6,
    FLOAT_COLUMNS = 8,
    GEMV_STREAMS = 1,
    DOT_IN_HALVES = 1,
    WIDE_OFFSET = 0
};
#define HAS_BYTE_SHIFTS

#include "cpu/vector/portable.h"

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return __builtin_elementwise_fma(a, b, c);
}

INLINE vfloat square_root(vfloat x) {
    return __builtin_elementwise_sqrt(x);
}

INLINE vint in_order(vint x) {
    word_register held = (vuint)x;
    __asm__ volatile("" : "+vr"(held));
    vuint back = held;
    return (vint)back;
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    byte_register indices = (vbyte)nibbles;
    vbyte found =
        __riscv_vrgather(load_byte_register((const uint8_t *)table, 16), indices, VECTOR_BYTES);
    return (vint)found;
}

INLINE vint gather(const uint32_t *table, vint indices) {
    word_register offsets = (vuint)indices * 4;
    vuint found = __riscv_vluxei32(table, offsets, LANES);
    return (vint)found;
}

#include "cpu/vector/short_panels.h"

#include "cpu/vector/all.h"

#endif
