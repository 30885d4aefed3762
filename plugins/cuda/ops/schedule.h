/* Sharing out the tiles of a GEMM, as tile_schedule describes. */
#ifndef CUDA_OPS_SCHEDULE_H
#define CUDA_OPS_SCHEDULE_H

#include "cuda/parameters.h"

#include <stdbool.h>

typedef struct tile_demand {
    int64_t tiles, depth;
    int64_t wave;         /* the blocks that the card runs at once */
    int64_t least_saving; /* of depth in the last wave, that pays for joining. In an only wave, half
                             does */
    bool may_be_empty;    /* some tiles, so that nobody knows where the last wave starts */
    bool shares_all;      /* each tile must be shared, if only by one block */
} tile_demand;

/* Returns how many late blocks there are. Unless `shares_all`, shares and shared tiles each number
 * at most a wave. */
int64_t schedule_tiles(tile_demand wanted, tile_schedule *s);

#endif
