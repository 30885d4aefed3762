/* Ops that move rows and convert their type. */
#include "op.h"

#include <inttypes.h>

/* Moves row `from` of input 0 to row `to` of the output. A shorter row of the same type repeats. */
static tenon_status move_row(const job *task, row to, row from) {
    const tenon_operand *x = task->inputs[0], *output = task->output;
    const tenon_type_info *type = tenon_type(output->type);
    if (x->type == output->type) {
        char *target = row_address(output, to, 0);
        const char *source = row_address(x, from, 0);
        int64_t blocks = x->shape[0] / type->block_length;
        for (int64_t i = 0; i < output->shape[0] / type->block_length; i++) {
            memcpy(target + i * output->strides[0], source + i % blocks * x->strides[0],
                   type->block_bytes);
        }
    } else if (!row_store(output, to, row_load(task->scratch, x, from))) {
        return TENON_FAIL(task->error, TENON_NOT_FINITE,
                          "row %" PRId64 " holds a NaN or an infinity, which %s cannot encode",
                          from.i1, type->name);
    }
    return TENON_OK;
}

tenon_status look_up_row(const job *task, const tenon_operand *table, row at, row *found) {
    int64_t index = row_integer(task->inputs[1], (row){at.i2, at.i3, 0}, at.i1);
    if (index < 0 || index >= table->shape[1]) {
        return TENON_FAIL(task->error, TENON_OUT_OF_RANGE,
                          "row index %" PRId64 " is out of range: there are %" PRId64 " rows",
                          index, table->shape[1]);
    }
    *found = (row){index, at.i2, at.i3};
    return TENON_OK;
}

static tenon_status copy(const job *task, row at) {
    return move_row(task, at, at);
}

static tenon_status get_row(const job *task, row at) {
    row from;
    tenon_status status = look_up_row(task, task->inputs[0], at, &from);
    return status == TENON_OK ? move_row(task, at, from) : status;
}

static tenon_status set_row(const job *task, row at) {
    row to;
    tenon_status status = look_up_row(task, task->output, at, &to);
    return status == TENON_OK ? move_row(task, to, at) : status;
}

static void measure_set_rows(const tenon_node *node, work *needs) {
    needs->grid.i1 = node->inputs[0]->shape[1];
}

static tenon_status get_relative(const job *task, row at) {
    return move_row(task, at, (row){at.i2 - at.i1 + task->output->shape[1] - 1, 0, 0});
}

static tenon_status fill(const job *task, row at) {
    const tenon_fill_params *params = task->params;
    for (int64_t i = 0; i < task->output->shape[0]; i++) {
        task->scratch[i] = params->value;
    }
    row_store(task->output, at, task->scratch);
    return TENON_OK;
}

static tenon_status diagonal_mask(const job *task, row at) {
    const tenon_diagonal_mask_params *params = task->params;
    double *x = row_load(task->scratch, task->inputs[0], at);
    for (int64_t i = 0; i < task->output->shape[0]; i++) {
        x[i] = i > at.i1 + params->diagonal ? params->value : x[i];
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

const reference_op moving_ops[] = {
    {TENON_OP_COPY, .step = copy},
    {TENON_OP_GET_ROWS, .step = get_row},
    {TENON_OP_SET_ROWS, .step = set_row, .measure = measure_set_rows},
    {TENON_OP_FILL, .step = fill},
    {TENON_OP_REPEAT, .step = copy},
    {TENON_OP_DIAGONAL_MASK, .step = diagonal_mask},
    {TENON_OP_GET_RELATIVE, .step = get_relative},
    {0},
};
