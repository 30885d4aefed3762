/* larger and smaller, for a tier whose own instructions treat a NaN otherwise. */
#ifndef CPU_VECTOR_COMPARED_H
#define CPU_VECTOR_COMPARED_H

#include "primitives.h"

INLINE vfloat larger(vfloat a, vfloat b) {
    return (vfloat)either(a > b, (vint)a, (vint)b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return (vfloat)either(a < b, (vint)a, (vint)b);
}

#endif
