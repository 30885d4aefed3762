/* The f16 primitives, for a tier that has no instructions for them. */
#ifndef CPU_VECTOR_SOFT_F16_H
#define CPU_VECTOR_SOFT_F16_H

#include "primitives.h"

INLINE vfloat widen_f16(vint half) {
    vint magnitude = half & 0x7fff, tiny = magnitude < 0x400;
    vint normal = ((magnitude << 13) + ((127 - 15) << 23)) | ((magnitude >= 0x7c00) & 0x7f800000);
    vint subnormal = (vint)(to_float(magnitude) * 0x1p-24f);
    return (vfloat)((normal & ~tiny) | (subnormal & tiny) | shift_left(half & 0x8000, 16));
}

#ifdef HAS_FROM_F16_BITS
INLINE vfloat from_f16_bits(vint bits) {
    return widen_f16(bits);
}
#endif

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

#endif
