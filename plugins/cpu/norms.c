/* Ops that need each whole row: the norms, the softmaxes, the sums and hadamard. */
#include "ops.h"
#include "rows.h"

#include <float.h>
#include <math.h>

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    bid->thread_workspace_bytes =
        sizeof(float) * 2 * (node->inputs[0]->shape[0] + device->kernels.attention.lanes);
    if (node->inputs[0]->shape[0] == 0) {
        return "its rows are empty";
    }
    return NULL;
}

void cpu_normalize(const cpu_kernels *kernels, const tenon_node *norm, float *to, const float *x) {
    const tenon_norm_params *params = norm->params;
    int64_t count = norm->output->shape[0];
    if (norm->op == TENON_OP_L2_NORM) {
        float length = sqrtf(kernels->sum_squares(x, 0, count));
        kernels->rescale(to, x, 0, 1 / (length < params->epsilon ? params->epsilon : length),
                         count);
        return;
    }
    float mean = norm->op == TENON_OP_NORM ? kernels->sum(x, count) / (float)count : 0;
    float variance = kernels->sum_squares(x, mean, count) / (float)count;
    kernels->rescale(to, x, mean, 1 / sqrtf(variance + params->epsilon), count);
}

float cpu_alibi_slope(float max_bias, int64_t head, int64_t heads) {
    if (max_bias == 0) {
        return 1;
    }
    int64_t power = 1;
    while (power * 2 <= heads) {
        power *= 2;
    }
    double rank = head < power ? (double)head + 1 : (double)(head - power) + 0.5;
    return (float)exp2(-max_bias * rank / (double)power);
}

static void softmax(const cpu_job *job, cpu_place at, float *to, const float *x, float *spare) {
    const cpu_kernels *kernels = job->kernels;
    const tenon_softmax_params *params = job->node->params;
    const tenon_operand *mask = job->node->inputs[1], *sinks = job->node->inputs[2];
    int64_t count = job->node->output->shape[0];
    kernels->rescale(to, x, 0, params->scale, count);
    if (mask) {
        float slope = cpu_alibi_slope(params->max_bias, at.i2, job->node->output->shape[2]);
        kernels->add_scaled(to, cpu_load(kernels, mask, cpu_row(mask, at), 0, count, spare), slope,
                            count);
    }
    float sink = -INFINITY;
    if (sinks) {
        cpu_decode(kernels, sinks, tenon_row_at(sinks, 0, 0, 0), at.i2, 1, &sink);
    }
    float peak = kernels->peak(to, fmaxf(sink, -FLT_MAX), count);
    float total = kernels->exponentiate(to, peak, count) + expf(sink - peak);
    kernels->rescale(to, to, 0, total == 0 ? 0 : 1 / total, count);
}

static void log_softmax(const cpu_kernels *kernels, float *to, const float *x, int64_t count,
                        float *spare) {
    kernels->rescale(to, x, kernels->peak(x, -FLT_MAX, count), 1, count);
    memcpy(spare, to, count * sizeof(float));
    float total = kernels->exponentiate(spare, 0, count);
    kernels->rescale(to, to, total == 0 ? 0 : logf(total), 1, count);
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *in = job->node->inputs[0], *out = job->node->output;
    int64_t count = in->shape[0];
    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_place at = cpu_place_of(out, i);
        char *row = cpu_row(out, at);
        float *values = cpu_target(out, row, 0, spare);
        const float *x = cpu_load(job->kernels, in, cpu_row(in, at), 0, count, spare);
        if (job->node->op == TENON_OP_SOFTMAX) {
            softmax(job, at, values, x, spare + count);
        } else if (job->node->op == TENON_OP_LOG_SOFTMAX) {
            log_softmax(job->kernels, values, x, count, spare + count);
        } else if (job->node->op == TENON_OP_SUM_ROWS) {
            *values = job->kernels->sum(x, count);
        } else if (job->node->op == TENON_OP_CUMSUM) {
            job->kernels->running_sums(values, x, count, spare + count);
        } else if (job->node->op == TENON_OP_HADAMARD) {
            job->kernels->hadamard(values, x, count, spare + count);
        } else {
            cpu_normalize(job->kernels, job->node, values, x);
        }
        cpu_store(job, out, row, 0, out->shape[0], values);
    }
}

static void run(cpu_job *job) {
    cpu_for_ranges(job, tenon_rows(job->node->output), job->node->inputs[0]->shape[0], run_range);
}

const cpu_op cpu_whole_rows = {query, run};
