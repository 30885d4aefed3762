/* Matrix products. */
#include "op.h"

#include <inttypes.h>
#include <math.h>

/* A step decodes this many weight rows once for all columns, and each column once for all these. */
enum { PANEL = 16 };

static tenon_status matmul(const job *task, row at) {
    const tenon_operand *w = task->inputs[0], *x = task->inputs[1];
    int64_t length = w->shape[0];
    int64_t first = at.i1 * PANEL;
    int64_t count = w->shape[1] - first < PANEL ? w->shape[1] - first : PANEL;
    double *sums = task->scratch, *column = sums + PANEL, *panel = column + length;
    for (int64_t i = 0; i < count; i++) {
        row_load(panel + i * length, w, row_in_group(w, x, at, first + i));
    }
    for (row j = {0, at.i2, at.i3}; j.i1 < x->shape[1]; j.i1++) {
        row_load(column, x, j);
        for (int64_t i = 0; i < count; i++) {
            sums[i] = row_dot(panel + i * length, column, length);
        }
        row_store_part(task->output, j, first, count, sums);
    }
    return TENON_OK;
}

static void measure_matmul(const tenon_node *node, work *needs) {
    const int64_t *shape = node->inputs[0]->shape;
    int64_t rows = shape[1] < PANEL ? shape[1] : PANEL;
    needs->grid.i1 = (shape[1] + PANEL - 1) / PANEL;
    needs->scratch = PANEL + (1 + rows) * shape[0];
    needs->operations = (double)(rows * shape[0]) * (2 + (double)node->output->shape[1]);
}

static tenon_status matmul_id(const job *task, row at) {
    const tenon_operand *experts = task->inputs[0];
    int64_t length = experts->shape[0];
    int64_t id = row_integer(task->inputs[2], (row){at.i2, 0, 0}, at.i1);
    if (id == -1 && tenon_index_skips(task->params)) {
        return clear_row(task, at);
    }
    if (id < 0 || id >= experts->shape[2]) {
        return TENON_FAIL(task->error, TENON_OUT_OF_RANGE,
                          "expert index %" PRId64 " is out of range: there are %" PRId64 " experts",
                          id, experts->shape[2]);
    }
    double *column = row_load(task->scratch, task->inputs[1], at);
    double *weights = column + length, *sums = weights + length;
    for (int64_t i = 0; i < experts->shape[1]; i++) {
        sums[i] = row_dot(row_load(weights, experts, (row){i, id, 0}), column, length);
    }
    row_store(task->output, at, sums);
    return TENON_OK;
}

static void measure_matmul_id(const tenon_node *node, work *needs) {
    const int64_t *shape = node->inputs[0]->shape;
    needs->scratch = 2 * shape[0] + shape[1];
    needs->operations = 3 * (double)shape[0] * (double)shape[1];
}

static tenon_status mix_rows(const job *task, row at) {
    const tenon_operand *x = task->inputs[0], *base = task->inputs[2];
    int64_t length = x->shape[0];
    double *sums = memset(task->scratch, 0, (size_t)length * sizeof *sums), weight;
    if (base) {
        row_load(sums, base, at);
    }
    for (int64_t i = 0; i < x->shape[1]; i++) {
        const double *values = row_load(sums + length, x, (row){i, at.i2, at.i3});
        row_load_part(&weight, task->inputs[1], at, i, 1);
        for (int64_t k = 0; k < length; k++) {
            sums[k] += weight * values[k];
        }
    }
    row_store(task->output, at, sums);
    return TENON_OK;
}

static void measure_mix_rows(const tenon_node *node, work *needs) {
    needs->operations *= 1 + (double)node->inputs[0]->shape[1] / 2;
}

static tenon_status key_scores(const job *task, row at) {
    const tenon_operand *q = task->inputs[0], *k = task->inputs[1], *mask = task->inputs[3];
    int64_t length = q->shape[0], heads = q->shape[2], cells = k->shape[1];
    double *scores = memset(task->scratch, 0, (size_t)cells * sizeof *scores);
    double *weights = row_load(scores + cells, task->inputs[2], at);
    double *key = weights + heads, *queries = key + length;
    if (mask) {
        row_load(scores, mask, at);
    }
    for (int64_t head = 0; head < heads; head++) {
        row_load(queries + head * length, q, (row){at.i1, head, at.i3});
    }
    for (int64_t i = 0; i < cells; i++) {
        row_load(key, k, (row){i, 0, at.i3 / (q->shape[3] / k->shape[3])});
        for (int64_t head = 0; head < heads; head++) {
            scores[i] += weights[head] * fmax(row_dot(queries + head * length, key, length), 0);
        }
    }
    row_store(task->output, at, scores);
    return TENON_OK;
}

static void measure_key_scores(const tenon_node *node, work *needs) {
    const int64_t *q = node->inputs[0]->shape, cells = node->output->shape[0];
    needs->scratch = cells + (q[0] + 1) * (q[2] + 1);
    needs->operations = (double)cells * (double)(q[0] + 1) * (double)(q[2] + 2);
}

const reference_op product_ops[] = {
    {TENON_OP_MATMUL, matmul, .measure = measure_matmul},
    {TENON_OP_MATMUL_ID, matmul_id, .measure = measure_matmul_id},
    {TENON_OP_MIX_ROWS, mix_rows, .measure = measure_mix_rows},
    {TENON_OP_KEY_SCORES, key_scores, .measure = measure_key_scores},
    {0},
};
