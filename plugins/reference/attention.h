/* The parts of attention that its gradients share. Inputs 0 to 2 of the job are q, k and v. */
#ifndef REFERENCE_ATTENTION_H
#define REFERENCE_ATTENTION_H

#include "op.h"

struct cells {
    int64_t first, count;
};

/* Returns the cells that the query `at` can see, and sets a weight for each. `scratch` holds two
 * rows of q. The mask and the sinks may be null. */
struct cells weigh_cells(const job *task, row at, const tenon_operand *mask,
                         const tenon_operand *sinks, double *weights, double *scratch);

#endif
