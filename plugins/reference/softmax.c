#include "softmax.h"

#include "op.h"

#include <math.h>

static double alibi_slope(int64_t head, int64_t heads, double max_bias) {
    double power = exp2(ilogb((double)heads));
    double rank = (double)head < power ? (double)head + 1 : (double)head - power + 0.5;
    return exp2(-max_bias * rank / power);
}

void load_bias(double *to, const tenon_operand *mask, row at, int64_t start, int64_t count,
               int64_t heads, double max_bias) {
    if (mask) {
        row_load_part(to, mask, at, start, count);
    }
    double slope = alibi_slope(at.i2, heads, max_bias);
    for (int64_t i = 0; i < count; i++) {
        to[i] = mask ? slope * to[i] : 0;
    }
}

void weigh_logits(double *logits, int64_t count, const tenon_operand *sinks, row at) {
    double sink = -INFINITY;
    if (sinks) {
        row_load_part(&sink, sinks, at, at.i2, 1);
    }
    double largest = row_max(logits, count, sink);
    if (largest == -INFINITY) {
        memset(logits, 0, (size_t)count * sizeof *logits);
        return;
    }
    double sum = exp(sink - largest);
    for (int64_t i = 0; i < count; i++) {
        logits[i] = exp(logits[i] - largest);
        sum += logits[i];
    }
    for (int64_t i = 0; i < count; i++) {
        logits[i] /= sum;
    }
}

static tenon_status softmax(const job *task, row at) {
    const tenon_softmax_params *params = task->params;
    int64_t length = task->output->shape[0];
    double *x = row_load(task->scratch, task->inputs[0], at);
    double *bias = x + length;
    load_bias(bias, task->inputs[1], at, 0, length, task->output->shape[2], params->max_bias);
    for (int64_t i = 0; i < length; i++) {
        x[i] = params->scale * x[i] + bias[i];
    }
    weigh_logits(x, length, task->inputs[2], at);
    row_store(task->output, at, x);
    return TENON_OK;
}

static tenon_status log_softmax(const job *task, row at) {
    int64_t length = task->output->shape[0];
    double *x = row_load(task->scratch, task->inputs[0], at);
    double largest = row_max(x, length, -INFINITY);
    if (largest != -INFINITY) {
        double sum = 0;
        for (int64_t i = 0; i < length; i++) {
            x[i] -= largest;
            sum += exp(x[i]);
        }
        for (int64_t i = 0; i < length; i++) {
            x[i] -= log(sum);
        }
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

/* Divides each of `n` lines, `apart` values from the last, whose values are `step` apart. */
static void normalize_lines(double *x, int64_t n, int64_t apart, int64_t step, double epsilon) {
    for (double *line = x; line < x + n * apart; line += apart) {
        double sum = epsilon;
        for (int64_t i = 0; i < n; i++) {
            sum += line[i * step];
        }
        for (int64_t i = 0; i < n; i++) {
            line[i * step] /= sum;
        }
    }
}

static tenon_status sinkhorn(const job *task, row at) {
    const tenon_sinkhorn_params *params = task->params;
    int64_t n = task->output->shape[0];
    double *x = task->scratch;
    for (at.i1 = 0; at.i1 < n; at.i1++) {
        weigh_logits(row_load(x + at.i1 * n, task->inputs[0], at), n, NULL, at);
    }
    for (int64_t i = 0; i < n * n; i++) {
        x[i] += params->epsilon;
    }
    for (uint32_t round = 0; round < params->rounds; round++) {
        if (round > 0) {
            normalize_lines(x, n, n, 1, params->epsilon);
        }
        normalize_lines(x, n, 1, n, params->epsilon);
    }
    for (at.i1 = 0; at.i1 < n; at.i1++) {
        row_store(task->output, at, x + at.i1 * n);
    }
    return TENON_OK;
}

static void measure_sinkhorn(const tenon_node *node, work *needs) {
    const tenon_sinkhorn_params *params = node->params;
    needs->grid.i1 = 1;
    needs->scratch = node->output->shape[0] * node->output->shape[0];
    needs->operations = 8 * (double)needs->scratch * (params->rounds + 2);
}

const reference_op softmax_ops[] = {
    {TENON_OP_SOFTMAX, .step = softmax},
    {TENON_OP_LOG_SOFTMAX, .step = log_softmax},
    {TENON_OP_SINKHORN, sinkhorn, .measure = measure_sinkhorn},
    {0},
};
