/* Ops that reduce each row to one value, to its running sums, or to the order of its values. */
#include "op.h"

#include <math.h>
#include <stdlib.h>

static tenon_status sum_row(const job *task, row at) {
    const double *x = row_load(task->scratch, task->inputs[0], at);
    double sum = 0;
    for (int64_t i = 0; i < task->inputs[0]->shape[0]; i++) {
        sum += x[i];
    }
    row_store(task->output, at, &sum);
    return TENON_OK;
}

static tenon_status cumsum(const job *task, row at) {
    double *x = row_load(task->scratch, task->inputs[0], at);
    for (int64_t i = 1; i < task->output->shape[0]; i++) {
        x[i] += x[i - 1];
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

static tenon_status max_row(const job *task, row at) {
    const double *x = row_load(task->scratch, task->inputs[0], at);
    double largest = row_max(x, task->inputs[0]->shape[0], -INFINITY);
    row_store(task->output, at, &largest);
    return TENON_OK;
}

struct entry {
    double key, index;
};

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = (a->key > b->key) - (a->key < b->key);
    order = order ? order : !!isnan(a->key) - !!isnan(b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static tenon_status argsort(const job *task, row at) {
    const tenon_argsort_params *params = task->params;
    int64_t length = task->inputs[0]->shape[0];
    double *x = row_load(task->scratch, task->inputs[0], at);
    struct entry *entries = (struct entry *)(x + length);
    for (int64_t i = 0; i < length; i++) {
        entries[i] = (struct entry){params->order == TENON_DESCENDING ? -x[i] : x[i], (double)i};
    }
    qsort(entries, (size_t)length, sizeof *entries, compare_entries);
    for (int64_t i = 0; i < params->count; i++) {
        x[i] = entries[i].index;
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

static void measure_reduction(const tenon_node *node, work *needs) {
    needs->scratch = 1 + node->inputs[0]->shape[0];
    needs->operations = 4 * (double)needs->scratch;
}

static void measure_argsort(const tenon_node *node, work *needs) {
    int64_t length = node->inputs[0]->shape[0];
    needs->scratch = 3 * length;
    needs->operations = 8 * (double)length * log2(1 + (double)length);
}

const reference_op reduction_ops[] = {
    {TENON_OP_SUM_ROWS, sum_row, .measure = measure_reduction},
    {TENON_OP_MAX_ROWS, max_row, .measure = measure_reduction},
    {TENON_OP_ARGSORT, argsort, .measure = measure_argsort},
    {TENON_OP_CUMSUM, .step = cumsum},
    {0},
};
