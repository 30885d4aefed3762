/* Attention, one query at a time. A cell that the query cannot see is never read. */
#include "attention.h"

#include "softmax.h"

#include <math.h>

/* The cells that the valid length, causality and the window leave to a query. */
static struct cells visible_cells(const job *task, int64_t query) {
    const tenon_attention_params *params = task->params;
    int64_t end = params->flags & TENON_ATTENTION_VALID_LENGTH ? task->launch->valid_length
                                                               : task->inputs[1]->shape[1];
    if (params->flags & TENON_ATTENTION_CAUSAL) {
        end -= task->inputs[0]->shape[1] - 1 - query;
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
        if (logits[i] != -INFINITY) {
            double *key = scratch + q->shape[0];
            row_load(key, k, row_in_group(k, q, at, seen.first + i));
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
        if (weights[i] != 0) {
            row_load(value, v, row_in_group(v, q, at, seen.first + i));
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
    struct cells seen = visible_cells(task, at.i1);
    load_bias(weights, mask, at, seen.first, seen.count, task->inputs[0]->shape[2],
              params->max_bias);
    add_scores(task, at, seen, weights, scratch);
    weigh_logits(weights, seen.count, sinks, at);
    return seen;
}

static tenon_status attention(const job *task, row at) {
    double *weights = task->scratch, *rest = weights + task->inputs[1]->shape[1];
    struct cells seen = weigh_cells(task, at, task->inputs[3], task->inputs[4], weights, rest);
    store_weighted_values(task, at, seen, weights, rest);
    return TENON_OK;
}

static void measure_attention(const tenon_node *node, work *needs) {
    int64_t cells = node->inputs[1]->shape[1];
    int64_t head_sizes = node->inputs[1]->shape[0] + node->inputs[2]->shape[0];
    needs->scratch = cells + 2 * head_sizes;
    needs->operations = 3 * (double)cells * (double)head_sizes;
}

const reference_op attention_ops[] = {
    {TENON_OP_ATTENTION, attention, .measure = measure_attention},
    {0},
};
