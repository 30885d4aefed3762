/* The gathers, for a tier that loads each lane by itself. */
#ifndef CPU_VECTOR_SCALAR_GATHERS_H
#define CPU_VECTOR_SCALAR_GATHERS_H

#include "primitives.h"

INLINE vint gather(const uint32_t *table, vint indices) {
    vuint found = {0};
    _Pragma("GCC unroll 8") for (int i = 0; i < LANES; i++) {
        found[i] = table[indices[i]];
    }
    return (vint)found;
}

INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half) {
    const uint16_t *indices = lanes + (half ^ CPU_IS_BIG_ENDIAN);
    vpair first = {0}, second = {0};
    _Pragma("GCC unroll 4") for (ptrdiff_t i = 0; i < LANES / 2; i++) {
        first[i] = table[indices[2 * i]];
        second[i] = table[indices[LANES + 2 * i]];
    }
    found[CPU_IS_BIG_ENDIAN] = evens((vint)first, (vint)second);
    found[!CPU_IS_BIG_ENDIAN] = odds((vint)first, (vint)second);
}

#endif
