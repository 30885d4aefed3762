/* The f16 primitives, for a tier that has no instructions for them. */
#ifndef CPU_VECTOR_SOFT_F16_H
#define CPU_VECTOR_SOFT_F16_H

#include "primitives.h"

/* `raised` is twice a normal value, or a subnormal one plus 2^-14. The right one is the smaller. */
INLINE vfloat widen_f16(vint half) {
    vint magnitude = (half & 0x7fff) << 13;
    vfloat raised = (vfloat)(magnitude + (113 << 23));
    vint finite = (vint)smaller(raised * 0.5f, raised - 0x1p-14f);
    return (vfloat)(finite | ((magnitude >= 31 << 23) & 0x7f800000) |
                    shift_left(half & 0x8000, 16));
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
