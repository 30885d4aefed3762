/* One token's step of the short convolution in a delta net or a Mamba layer. The earlier inputs are
 * gathered from a cache and copied into a window, with the new input after them. The window's end
 * is copied back, and each channel is convolved by itself, perhaps with a bias and silu. */
#ifndef GPU_SLIDING_H
#define GPU_SLIDING_H

#include "gpu/steps.h"
#include "runs/runs.h"

/* In the order of both kernels' operands. The first three are written. Each has its channels along
 * dimension 1, but for the cache [values, cells] and its one index. */
enum {
    SLID_RESULT,
    SLID_WINDOW,
    SLID_KEPT,
    SLID_CACHE,
    SLID_CELL,
    SLID_INPUT,
    SLID_FILTERS,
    SLID_BIAS,
    SLID_OPERANDS
};

typedef struct sliding_step {
    node_run run;
    tenon_operand operands[SLID_OPERANDS]; /* an absent bias is all zeros */
    bool has_silu;
} sliding_step;

sliding_step find_sliding_step(const tenon_node *const *nodes, uint32_t count);
/* Returns a bit for each that is written. */
uint32_t list_sliding_operands(const sliding_step *it,
                               const tenon_operand *operands[MOST_OPERANDS]);

#endif
