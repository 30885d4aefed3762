/* Ops that normalise each row, and the Hadamard transform, which keeps its norm. */
#include "op.h"

#include <math.h>

static tenon_status store_over(const job *task, row at, double *x, double divisor) {
    for (int64_t i = 0; i < task->output->shape[0]; i++) {
        x[i] /= divisor;
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

static tenon_status store_over_rms(const job *task, row at, double *x) {
    const tenon_norm_params *params = task->params;
    int64_t length = task->output->shape[0];
    return store_over(task, at, x, sqrt(row_dot(x, x, length) / (double)length + params->epsilon));
}

static tenon_status rms_norm(const job *task, row at) {
    return store_over_rms(task, at, row_load(task->scratch, task->inputs[0], at));
}

static tenon_status norm(const job *task, row at) {
    int64_t length = task->output->shape[0];
    double *x = row_load(task->scratch, task->inputs[0], at);
    double sum = 0;
    for (int64_t i = 0; i < length; i++) {
        sum += x[i];
    }
    for (int64_t i = 0; i < length; i++) {
        x[i] -= sum / (double)length;
    }
    return store_over_rms(task, at, x);
}

static tenon_status l2_norm(const job *task, row at) {
    const tenon_norm_params *params = task->params;
    double *x = row_load(task->scratch, task->inputs[0], at);
    double magnitude = sqrt(row_dot(x, x, task->output->shape[0]));
    return store_over(task, at, x, magnitude < params->epsilon ? params->epsilon : magnitude);
}

static tenon_status hadamard(const job *task, row at) {
    int64_t length = task->output->shape[0];
    double *x = row_load(task->scratch, task->inputs[0], at);
    for (int64_t bit = 1; bit < length; bit *= 2) {
        for (int64_t i = 0; i < length; i++) {
            if (!(i & bit)) {
                double difference = x[i] - x[i + bit];
                x[i] += x[i + bit];
                x[i + bit] = difference;
            }
        }
    }
    return store_over(task, at, x, sqrt((double)length));
}

const reference_op norm_ops[] = {
    {TENON_OP_NORM, .step = norm},
    {TENON_OP_RMS_NORM, .step = rms_norm},
    {TENON_OP_L2_NORM, .step = l2_norm},
    {TENON_OP_HADAMARD, .step = hadamard},
    {0},
};
