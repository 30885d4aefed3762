/* The 128-bit tiers that have SDOT. */
#ifndef CPU_ARM_SDOT_H
#define CPU_ARM_SDOT_H

#include "neon.h"

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order(vdotq_s32(sum, (int8x16_t)codes, (int8x16_t)x));
}

/* A broadcast would take a vector pipe. */
INLINE vint dot_add_at(vint sum, vint codes, const int8_t *x, int quad) {
    return in_order(quad ? vdotq_lane_s32(sum, (int8x16_t)codes, vld1_s8(x), 1)
                         : vdotq_lane_s32(sum, (int8x16_t)codes, vld1_s8(x), 0));
}

#endif
