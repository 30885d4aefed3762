/* The gradients of silu and get_rows. */
#include "op.h"

#include <math.h>

static double silu_slope(double x) {
    if (isinf(x)) {
        return x > 0;
    }
    return (1 + x / (1 + exp(x))) / (1 + exp(-x));
}

static tenon_status silu_back(const job *task, row at) {
    int64_t length = task->output->shape[0];
    double *grad = row_load(task->scratch, task->inputs[0], at);
    const double *x = row_load(grad + length, task->inputs[1], at);
    for (int64_t i = 0; i < length; i++) {
        grad[i] *= silu_slope(x[i]);
    }
    row_store(task->output, at, grad);
    return TENON_OK;
}

/* A step sums this many rows of the table in one pass over the indices. */
static int64_t band_height(const tenon_operand *table) {
    int64_t rows = 1 + 32768 / table->shape[0];
    return rows < table->shape[1] ? rows : table->shape[1];
}

static tenon_status get_rows_back(const job *task, row at) {
    const tenon_operand *grad = task->inputs[0], *table = task->output;
    int64_t length = table->shape[0], height = band_height(table), first = at.i1 * height;
    double *gathered = task->scratch, *sums = gathered + length;
    memset(sums, 0, (size_t)(height * length) * sizeof *sums);
    for (int64_t i = 0; i < grad->shape[1]; i++) {
        row from = {i, at.i2, at.i3}, to;
        tenon_status status = look_up_row(task, table, from, &to);
        if (status != TENON_OK) {
            return status;
        }
        if (to.i1 >= first && to.i1 < first + height) {
            row_load(gathered, grad, from);
            for (int64_t d = 0; d < length; d++) {
                sums[(to.i1 - first) * length + d] += gathered[d];
            }
        }
    }
    for (int64_t i = 0; i < height && first + i < table->shape[1]; i++) {
        row_store(table, (row){first + i, at.i2, at.i3}, sums + i * length);
    }
    return TENON_OK;
}

static void measure_get_rows_back(const tenon_node *node, work *needs) {
    int64_t height = band_height(node->output);
    needs->grid.i1 = (node->output->shape[1] + height - 1) / height;
    needs->scratch = (1 + height) * node->output->shape[0];
    needs->operations = 3 * (double)needs->scratch + 10 * (double)node->inputs[0]->shape[1];
}

const reference_op gradient_ops[] = {
    {TENON_OP_SILU_BACK, .step = silu_back},
    {TENON_OP_GET_ROWS_BACK, get_rows_back, .measure = measure_get_rows_back},
    {0},
};
