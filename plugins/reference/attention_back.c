/* The gradients of attention. With weights p and u[j] = grad . v[j], the gradient at logit j is
 * p[j] * (u[j] - p . u). A sink only changes p. A cell of weight 0 is never read. */
#include "attention.h"

#include <math.h>

/* One query's rows and what it knows of its cells, all in the job's scratch. */
struct query {
    row at;
    struct cells seen;
    double *weights, *slopes; /* for each cell seen */
    double *q, *grad, *cell;  /* `cell` is room for a key or a value */
};

static int64_t query_scratch(const tenon_operand *const *inputs) {
    return 2 * (inputs[1]->shape[1] + inputs[1]->shape[0] + inputs[2]->shape[0]);
}

static struct query weigh_query(const job *task, row at) {
    const tenon_operand *const *in = task->inputs;
    struct query query = {at, .weights = task->scratch};
    query.slopes = query.weights + in[1]->shape[1];
    query.q = query.slopes + in[1]->shape[1];
    query.seen = weigh_cells(task, at, in[4], in[5], query.weights, query.q);
    row_load(query.q, in[0], at);
    query.grad = row_load(query.q + in[0]->shape[0], in[3], at);
    query.cell = query.grad + in[3]->shape[0];
    return query;
}

/* The key or the value of the query's cell `i`. */
static const double *load_cell(const job *task, const struct query *query, const tenon_operand *x,
                               int64_t i) {
    row at = row_in_group(x, task->inputs[0], query->at, query->seen.first + i);
    return row_load(query->cell, x, at);
}

/* Sets `slopes` to the gradient at each q . k. */
static void find_slopes(const job *task, const struct query *query) {
    const tenon_attention_params *params = task->params;
    const tenon_operand *k = task->inputs[1], *v = task->inputs[2];
    const double *weights = query->weights;
    double *slopes = query->slopes;
    for (int64_t i = 0; i < query->seen.count; i++) {
        slopes[i] =
            weights[i] ? row_dot(query->grad, load_cell(task, query, v, i), v->shape[0]) : 0;
    }
    double mean = row_dot(weights, slopes, query->seen.count);
    for (int64_t i = 0; i < query->seen.count; i++) {
        if (weights[i]) {
            slopes[i] = params->scale * weights[i] * (slopes[i] - mean);
        }
        if (weights[i] && params->softcap) {
            double product = row_dot(query->q, load_cell(task, query, k, i), k->shape[0]);
            slopes[i] /= pow(cosh(params->scale * product / params->softcap), 2);
        }
    }
}

static void add_scaled(double *sums, double factor, const double *x, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        sums[i] += factor * x[i];
    }
}

static double *start_sums(const job *task, int64_t count) {
    return memset(task->scratch + query_scratch(task->inputs), 0, (size_t)count * sizeof(double));
}

static tenon_status back_to_query(const job *task, row at) {
    int64_t length = task->output->shape[0];
    double *sums = start_sums(task, length);
    struct query query = weigh_query(task, at);
    find_slopes(task, &query);
    for (int64_t i = 0; i < query.seen.count; i++) {
        if (query.weights[i]) {
            add_scaled(sums, query.slopes[i], load_cell(task, &query, task->inputs[1], i), length);
        }
    }
    row_store(task->output, at, sums);
    return TENON_OK;
}

/* Adds one query's part to the gradients at all keys, or all values, of its key head. */
static void add_query(const job *task, row at, double *sums) {
    bool keys = task->op->number == TENON_OP_ATTENTION_BACK_K;
    int64_t length = task->output->shape[0];
    struct query query = weigh_query(task, at);
    if (keys) {
        find_slopes(task, &query);
    }
    for (int64_t i = 0; i < query.seen.count; i++) {
        if (query.weights[i]) {
            add_scaled(sums + (query.seen.first + i) * length,
                       keys ? query.slopes[i] : query.weights[i], keys ? query.q : query.grad,
                       length);
        }
    }
}

/* A step is a whole key head, since each query that uses it adds to all its cells. */
static tenon_status back_to_cells(const job *task, row at) {
    const int64_t *queries = task->inputs[0]->shape, *shape = task->output->shape;
    int64_t heads = queries[2] / shape[2], batches = queries[3] / shape[3];
    double *sums = start_sums(task, shape[0] * shape[1]);
    for (int64_t batch = at.i3 * batches; batch < (at.i3 + 1) * batches; batch++) {
        for (int64_t head = at.i2 * heads; head < (at.i2 + 1) * heads; head++) {
            for (int64_t i = 0; i < queries[1]; i++) {
                add_query(task, (row){i, head, batch}, sums);
            }
        }
    }
    for (; at.i1 < shape[1]; at.i1++) {
        row_store(task->output, at, sums + at.i1 * shape[0]);
    }
    return TENON_OK;
}

static void measure_query(const tenon_node *node, work *needs) {
    const int64_t *keys = node->inputs[1]->shape;
    needs->scratch = query_scratch(node->inputs) + node->output->shape[0];
    needs->operations = 6 * (double)keys[1] * (double)(keys[0] + node->inputs[2]->shape[0]);
}

static void measure_cells(const tenon_node *node, work *needs) {
    const int64_t *shape = node->output->shape;
    measure_query(node, needs);
    needs->grid.i1 = 1;
    needs->scratch += shape[0] * (shape[1] - 1);
    needs->operations *= (double)tenon_rows(node->inputs[0]) / (double)(shape[2] * shape[3]);
}

const reference_op attention_gradient_ops[] = {
    {TENON_OP_ATTENTION_BACK_Q, back_to_query, .measure = measure_query},
    {TENON_OP_ATTENTION_BACK_K, back_to_cells, .measure = measure_cells},
    {TENON_OP_ATTENTION_BACK_V, back_to_cells, .measure = measure_cells},
    {0},
};
