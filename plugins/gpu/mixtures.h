/* A mix_rows that is spelt out, as the weighted sum of a token's experts often is: a mul of rows by
 * a weight each, the adds of all those rows in order, and perhaps one more add. */
#ifndef GPU_MIXTURES_H
#define GPU_MIXTURES_H

#include "runs/runs.h"

typedef struct mixture {
    node_run run;
    const tenon_operand *x;
    tenon_operand weights, base, result; /* as mix_rows takes them */
    bool has_base;
} mixture;

mixture find_mixture(const tenon_node *const *nodes, uint32_t count);

#endif
