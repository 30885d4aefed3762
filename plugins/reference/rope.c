/* Rotary position embedding. ops.h gives the formula. */
#include "op.h"

#include <math.h>

/* The pair, as a real number, that turns `turns` times over the context before scaling. */
static double pair_turning(const tenon_rope_params *params, double turns) {
    return params->dimensions * log(params->yarn_context / (2 * M_PI * turns)) /
           (2 * log((double)params->base));
}

/* How much of its unscaled frequency a pair keeps. */
static double yarn_share(const tenon_rope_params *params, double pair) {
    if (params->yarn_mix == 0) {
        return 0;
    }
    double low = fmax(0, floor(pair_turning(params, params->yarn_beta_fast)));
    double high = fmin(params->dimensions - 1, ceil(pair_turning(params, params->yarn_beta_slow)));
    double ramp = (pair - low) / fmax(high - low, 0.001);
    return params->yarn_mix * (1 - fmin(fmax(ramp, 0), 1));
}

static double frequency(const tenon_rope_params *params, double pair) {
    double share = yarn_share(params, pair);
    return pow(params->base, -2 * pair / params->dimensions) *
           (params->frequency_scale * (1 - share) + share);
}

static tenon_status rope(const job *task, row at) {
    const tenon_rope_params *params = task->params;
    double *x = row_load(task->scratch, task->inputs[0], at);
    const double *factors =
        task->inputs[2] ? row_load(x + task->output->shape[0], task->inputs[2], at) : NULL;
    double position = (double)row_integer(task->inputs[1], at, at.i2);
    int64_t pairs = params->dimensions / 2;
    for (int64_t i = 0; i < pairs; i++) {
        double angle = position * frequency(params, (double)i) / (factors ? factors[i] : 1);
        double *first = params->pairing == TENON_ROPE_HALVES ? &x[i] : &x[2 * i];
        double *second = params->pairing == TENON_ROPE_HALVES ? first + pairs : first + 1;
        double a = *first, b = *second;
        *first = params->magnitude * (a * cos(angle) - b * sin(angle));
        *second = params->magnitude * (a * sin(angle) + b * cos(angle));
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

const reference_op rope_ops[] = {
    {TENON_OP_ROPE, .step = rope},
    {0},
};
