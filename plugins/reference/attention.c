/* Attention, one query at a time. A cell that the query cannot see is never read. */
#include "attention.h"

#include "softmax.h"

#include <inttypes.h>
#include <math.h>

static const tenon_operand *table_of(const job *task) {
    return task->op->number == TENON_OP_PAGED_ATTENTION ? task->inputs[5] : NULL;
}

static int64_t length_of(const job *task, row at) {
    const tenon_attention_params *params = task->params;
    if (table_of(task)) {
        const tenon_operand *lengths = task->inputs[6];
        return lengths ? row_integer(lengths, (row){0}, at.i3) : table_of(task)->shape[0];
    }
    return params->flags & TENON_ATTENTION_VALID_LENGTH ? task->launch->valid_length
                                                        : task->inputs[1]->shape[1];
}

/* The row of k and v that holds a cell; negative if the table hides it. */
static int64_t cache_row(const job *task, row at, int64_t cell) {
    return table_of(task) ? row_integer(table_of(task), (row){at.i3, 0, 0}, cell) : cell;
}

/* The cells that the length, causality and the window leave to a query. */
static struct cells visible_cells(const job *task, row at) {
    const tenon_attention_params *params = task->params;
    int64_t end = length_of(task, at);
    if (params->flags & TENON_ATTENTION_CAUSAL) {
        end -= task->inputs[0]->shape[1] - 1 - at.i1;
    }
    int64_t first = params->window && end > params->window ? end - params->window : 0;
    return (struct cells){first, end > first ? end - first : 0};
}

/* Adds the query's score against each unmasked key to `logits`, which hold the bias. */
static void add_scores(const job *task, row at, struct cells seen, double *logits,
                       double *scratch) {
    const tenon_attention_params *params = task->params;
    const tenon_operand *q = task->inputs[0], *k = task->inputs[1];
    const double *query = row_load(scratch, q, at);
    for (int64_t i = 0; i < seen.count; i++) {
        int64_t cell = cache_row(task, at, seen.first + i);
        if (cell < 0) {
            logits[i] = -INFINITY;
        } else if (logits[i] != -INFINITY) {
            double *key = scratch + q->shape[0];
            row_load(key, k, row_in_group(k, q, at, cell));
            double score = params->scale * row_dot(query, key, q->shape[0]);
            logits[i] += params->softcap ? params->softcap * tanh(score / params->softcap) : score;
        }
    }
}

static void store_weighted_values(const job *task, row at, struct cells seen, const double *weights,
                                  double *scratch) {
    const tenon_operand *q = task->inputs[0], *v = task->inputs[2];
    double *sums = scratch, *value = scratch + v->shape[0];
    memset(sums, 0, (size_t)v->shape[0] * sizeof *sums);
    for (int64_t i = 0; i < seen.count; i++) {
        int64_t cell = cache_row(task, at, seen.first + i);
        if (weights[i] != 0 && cell >= 0) {
            row_load(value, v, row_in_group(v, q, at, cell));
            for (int64_t d = 0; d < v->shape[0]; d++) {
                sums[d] += weights[i] * value[d];
            }
        }
    }
    row_store(task->output, at, sums);
}

struct cells weigh_cells(const job *task, row at, const tenon_operand *mask,
                         const tenon_operand *sinks, double *weights, double *scratch) {
    const tenon_attention_params *params = task->params;
    struct cells seen = visible_cells(task, at);
    load_bias(weights, mask, at, seen.first, seen.count, task->inputs[0]->shape[2],
              params->max_bias);
    add_scores(task, at, seen, weights, scratch);
    weigh_logits(weights, seen.count, sinks, at);
    return seen;
}

static tenon_status attention(const job *task, row at) {
    double *weights = task->scratch, *rest = weights + length_of(task, at);
    struct cells seen = weigh_cells(task, at, task->inputs[3], task->inputs[4], weights, rest);
    store_weighted_values(task, at, seen, weights, rest);
    return TENON_OK;
}

static tenon_status paged_attention(const job *task, row at) {
    int64_t length = length_of(task, at), cells = table_of(task)->shape[0];
    if (length < 0 || length > cells) {
        return TENON_FAIL(task->error, TENON_OUT_OF_RANGE,
                          "length %" PRId64 " is out of range: there are %" PRId64 " cells", length,
                          cells);
    }
    for (int64_t i = 0, rows = task->inputs[1]->shape[1]; i < length; i++) {
        if (cache_row(task, at, i) >= rows) {
            return TENON_FAIL(task->error, TENON_OUT_OF_RANGE,
                              "row index %" PRId64 " is out of range: there are %" PRId64 " rows",
                              cache_row(task, at, i), rows);
        }
    }
    return attention(task, at);
}

static void measure_attention(const tenon_node *node, work *needs) {
    int64_t cells = node->op == TENON_OP_PAGED_ATTENTION ? node->inputs[5]->shape[0]
                                                         : node->inputs[1]->shape[1];
    int64_t head_sizes = node->inputs[1]->shape[0] + node->inputs[2]->shape[0];
    needs->scratch = cells + 2 * head_sizes;
    needs->operations = 3 * (double)cells * (double)head_sizes;
}

const reference_op attention_ops[] = {
    {TENON_OP_ATTENTION, attention, .measure = measure_attention},
    {TENON_OP_PAGED_ATTENTION, paged_attention, .measure = measure_attention},
    {0},
};
