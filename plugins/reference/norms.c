/* Ops that normalise each row. */
#include "op.h"

#include <math.h>

static tenon_status store_over_rms(const job *task, row at, double *x) {
    const tenon_norm_params *params = task->params;
    int64_t length = task->output->shape[0];
    double rms = sqrt(row_dot(x, x, length) / (double)length + params->epsilon);
    for (int64_t i = 0; i < length; i++) {
        x[i] /= rms;
    }
    row_store(task->output, at, x);
    return TENON_OK;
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

const reference_op norm_ops[] = {
    {TENON_OP_NORM, .step = norm},
    {TENON_OP_RMS_NORM, .step = rms_norm},
    {0},
};
