/* How the reference defines an op: a grid of independent steps, usually one for each output row.
 * The grid depends on shapes alone, so results do not depend on the number of threads. */
#ifndef REFERENCE_OP_H
#define REFERENCE_OP_H

#include "rows.h"

#include <tenon/plugin.h>

typedef struct work {
    row grid;          /* steps along each dimension */
    int64_t scratch;   /* doubles that a step needs */
    double operations; /* in one step, roughly */
} work;

/* What a step is given besides its place in the grid. */
typedef struct job {
    const struct reference_op *op;
    const tenon_operand *const *inputs;
    const tenon_operand *output;
    const void *params;
    const tenon_launch *launch;
    double *scratch;
    tenon_error *error;
} job;

typedef struct reference_op {
    uint32_t number;
    /* A step that fails is run again to get its message, so it must fail again. */
    tenon_status (*step)(const job *task, row at);
    /* Adjusts the default: a step for each output row, with scratch for two such rows. May be
     * null. */
    void (*measure)(const tenon_node *node, work *needs);
    /* The formula, where several ops share a step. */
    double (*unary)(double x);
    double (*binary)(double a, double b);
    double (*with_params)(const void *params, double x);
} reference_op;

/* moving.c: sets `found` to the row of `table` that input 1 names for the row `at`. */
tenon_status look_up_row(const job *task, const tenon_operand *table, row at, row *found);

/* moving.c: writes zeros to a row of the output. */
tenon_status clear_row(const job *task, row at);
/* elementwise.c */
double softplus(double x);

/* The families, a file each. A row of zeros ends each list. */
extern const reference_op moving_ops[], elementwise_ops[], norm_ops[], softmax_ops[], rope_ops[],
    product_ops[], reduction_ops[], attention_ops[], window_ops[], resize_ops[], recurrence_ops[],
    gradient_ops[], attention_gradient_ops[];

#endif
