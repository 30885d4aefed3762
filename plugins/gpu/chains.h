/* A chain is a few small nodes, each of which reads an earlier one's result and keeps to its rows:
 * a router's choice of experts, a head's norm with its RoPE and its write to the cache, a gate. One
 * kernel runs them, with a block for each row. Large tensors are left to kernels of their own,
 * which are faster for each value. */
#ifndef GPU_CHAINS_H
#define GPU_CHAINS_H

#include "gpu/steps.h"
#include "runs/runs.h"

typedef struct chain {
    node_run run;
    int64_t rows;
    chain_code code;
    uint32_t slot_count, input_count;
    tenon_operand inputs[CHAIN_INPUTS]; /* they repeat by strides of 0 */
    /* Each of the rest may be null. */
    const tenon_operand *outputs[CHAIN_OUTPUTS];
    const tenon_operand *cells; /* the indices of its set_rows */
    const tenon_node *rope;
} chain;

chain find_chain(const tenon_node *const *nodes, uint32_t count);

/* As both kernels take them: the outputs, the inputs, the cells, and RoPE's positions and factors.
 * Returns a bit for each that is written. */
uint32_t list_chain_operands(const chain *it, const tenon_operand *operands[MOST_OPERANDS]);

#endif
