/* AMD's instructions that take a whole wave. */
#ifndef STAND_IN_HIP_INSTRUCTIONS_H
#define STAND_IN_HIP_INSTRUCTIONS_H

#include "cuda/stand_in/threads.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lane_square {
    enum square_unit { MFMA, WMMA_GFX11, WMMA_GFX12 } unit;
    int type, depth; /* the first is an mma_type */
    const uint32_t *a, *b;
    void *c;
} lane_square;

/* The first takes a lane_value from each of 64 lanes. */
warp_instruction do_wide_shuffle, do_square;

#ifdef __cplusplus
}
#endif

#endif
