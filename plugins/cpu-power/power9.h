/* The primitives of the tiers that convert f16. */
#ifndef CPU_POWER_POWER9_H
#define CPU_POWER_POWER9_H

#include "vsx.h"

INLINE vfloat from_f16_bits(vint bits) {
    vfloat x;
    __asm__("xvcvhpsp %x0, %x1" : "=wa"(x) : "wa"(bits));
    return x;
}

INLINE vfloat load_f16(const void *from) {
    return from_f16_bits(load_u16(from));
}

INLINE void store_f16(void *to, vfloat x) {
    vint bits;
    __asm__("xvcvsphp %x0, %x1" : "=wa"(bits) : "wa"(x));
    store_u16(to, bits);
}

#endif
