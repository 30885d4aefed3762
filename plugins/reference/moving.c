/* Ops that move rows and convert their type. */
#include "op.h"

#include "formats/search.h"

#include <inttypes.h>
#include <math.h>

/* Keeps 24 bits and sets the last if any was lost, so that going through f32 rounds nothing. */
static double rounded_to_odd(int64_t whole) {
    uint64_t size = whole < 0 ? -(uint64_t)whole : (uint64_t)whole;
    int shift = 0;
    for (; size >> 24; shift++) {
        size = size >> 1 | (size & 1);
    }
    return copysign(ldexp((double)size, shift), (double)whole);
}

static const double *load_to_convert(const job *task, row from) {
    const tenon_operand *x = task->inputs[0];
    bool integers = x->type == TENON_TYPE_I32 || x->type == TENON_TYPE_I64;
    if (!integers || task->output->type != TENON_TYPE_BF16) {
        return row_load(task->scratch, x, from);
    }
    for (int64_t i = 0; i < x->shape[0]; i++) {
        task->scratch[i] = rounded_to_odd(row_integer(x, from, i));
    }
    return task->scratch;
}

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
    } else if (!row_store(output, to, load_to_convert(task, from))) {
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

static tenon_status encode(const job *task, row at) {
    const tenon_node node = {.output = task->output, .inputs = task->inputs, .input_count = 4};
    search_task own =
        search_task_of(&node, at.i1 * MOST_SEARCH_LANES, MOST_SEARCH_LANES, task->scratch);
    tenon_status status = search_rows(&own);
    return status == TENON_OK ? status
                              : TENON_FAIL(task->error, status, "%s",
                                           status == TENON_NOT_FINITE
                                               ? "a NaN or an infinity cannot be quantized"
                                               : "the order parts a block or is out of range");
}

static void measure_encode(const tenon_node *node, work *needs) {
    needs->grid.i1 = (needs->grid.i1 + MOST_SEARCH_LANES - 1) / MOST_SEARCH_LANES;
    needs->scratch = (int64_t)(search_spare_bytes(node) / sizeof(double));
    needs->operations = MOST_SEARCH_LANES * search_operations(node);
}

tenon_status clear_row(const job *task, row at) {
    memset(task->scratch, 0, (size_t)task->output->shape[0] * sizeof *task->scratch);
    row_store(task->output, at, task->scratch);
    return TENON_OK;
}

static tenon_status get_row(const job *task, row at) {
    if (tenon_index_skips(task->params) &&
        row_integer(task->inputs[1], (row){at.i2, at.i3, 0}, at.i1) == -1) {
        return clear_row(task, at);
    }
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
        task->scratch[i] =
            params->step == 0 ? params->value : params->value + params->step * (double)i;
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

static bool is_live(const tenon_operand *scores, row at, int64_t pick) {
    double score = 0;
    if (scores && pick < scores->shape[0]) {
        row_load_part(&score, scores, at, pick, 1);
    }
    return (!scores || pick < scores->shape[0]) && score > -INFINITY;
}

/* Copies a cell of the mask, which follows the results in the scratch, if there is such a cell. */
static void keep_cell(const job *task, int64_t cell) {
    int64_t cells = task->output->shape[0];
    if (cell >= 0 && cell < cells) {
        task->scratch[cell] = task->scratch[cells + cell];
    }
}

static void keep_cells(const job *task, const tenon_operand *list, row at) {
    for (int64_t i = 0; list && i < list->shape[0]; i++) {
        keep_cell(task, row_integer(list, at, i));
    }
}

static tenon_status sparse_mask(const job *task, row at) {
    const tenon_operand *picks = task->inputs[1], *members = task->inputs[3];
    int64_t cells = task->output->shape[0];
    row_load(task->scratch + cells, task->inputs[0], at);
    for (int64_t i = 0; i < cells; i++) {
        task->scratch[i] = -INFINITY;
    }
    for (int64_t i = 0; i < picks->shape[0]; i++) {
        int64_t pick = row_integer(picks, at, i);
        if (pick < 0 || !is_live(task->inputs[2], at, pick)) {
            continue;
        }
        if (!members) {
            keep_cell(task, pick);
        } else if (pick < members->shape[1]) {
            keep_cells(task, members, (row){pick, 0, 0});
        }
    }
    keep_cells(task, task->inputs[4], at);
    row_store(task->output, at, task->scratch);
    return TENON_OK;
}

const reference_op moving_ops[] = {
    {TENON_OP_COPY, .step = copy},
    {TENON_OP_ENCODE, .step = encode, .measure = measure_encode},
    {TENON_OP_GET_ROWS, .step = get_row},
    {TENON_OP_SET_ROWS, .step = set_row, .measure = measure_set_rows},
    {TENON_OP_FILL, .step = fill},
    {TENON_OP_REPEAT, .step = copy},
    {TENON_OP_DIAGONAL_MASK, .step = diagonal_mask},
    {TENON_OP_GET_RELATIVE, .step = get_relative},
    {TENON_OP_SPARSE_MASK, .step = sparse_mask},
    {0},
};
