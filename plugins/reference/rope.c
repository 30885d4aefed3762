/* Rotary position embedding. ops.h gives the formula. */
#include "op.h"

#include <math.h>

/* The dimensions over which the frequencies fall. */
static double span_of(const tenon_rope_params *params) {
    return params->dimensions / (params->flags & TENON_ROPE_AXIAL ? 2.0 : 1.0);
}

/* The pair, as a real number, that turns `turns` times over the context before scaling. */
static double pair_turning(const tenon_rope_params *params, double turns) {
    return span_of(params) * log(params->yarn_context / (2 * M_PI * turns)) /
           (2 * log((double)params->base));
}

/* How much of its unscaled frequency a pair keeps. */
static double yarn_share(const tenon_rope_params *params, double pair) {
    if (params->yarn_mix == 0) {
        return 0;
    }
    double low = pair_turning(params, params->yarn_beta_fast);
    double high = pair_turning(params, params->yarn_beta_slow);
    bool is_exact = params->flags & TENON_ROPE_YARN_EXACT;
    low = fmax(0, is_exact ? low : floor(low));
    high = fmin(span_of(params) - 1, is_exact ? high : ceil(high));
    double ramp = (pair - low) / fmax(high - low, 0.001);
    return params->yarn_mix * (1 - fmin(fmax(ramp, 0), 1));
}

/* The section of a pair, and the number that gives its frequency. */
static int64_t section_of(const tenon_rope_params *params, int64_t pair, int64_t *rank) {
    const uint32_t *counts = params->sections;
    int64_t all = (int64_t)counts[0] + counts[1] + counts[2] + counts[3], section = 0;
    *rank = pair;
    if (all == 0) {
        return 0;
    }
    int64_t j = pair % all;
    if (params->flags & TENON_ROPE_INTERLEAVED) {
        return j / 3 < counts[j % 3] ? j % 3 : 3;
    }
    while (j >= counts[section]) {
        j -= counts[section++];
    }
    *rank = params->flags & TENON_ROPE_AXIAL ? j : pair;
    return section;
}

static double angle_of(const job *task, int64_t token, int64_t pair) {
    const tenon_rope_params *params = task->params;
    int64_t rank;
    row section = {section_of(params, pair, &rank), 0, 0};
    double share = yarn_share(params, (double)pair);
    double frequency = pow(params->base, -2 * (double)rank / span_of(params)) *
                       (params->frequency_scale * (1 - share) + share);
    double angle = (double)row_integer(task->inputs[1], section, token) * frequency;
    return params->flags & TENON_ROPE_INVERSE ? -angle : angle;
}

static tenon_status rope(const job *task, row at) {
    const tenon_rope_params *params = task->params;
    double *whole = row_load(task->scratch, task->inputs[0], at), *x = whole + params->offset;
    const double *factors =
        task->inputs[2] ? row_load(whole + task->output->shape[0], task->inputs[2], at) : NULL;
    int64_t pairs = params->dimensions / 2;
    for (int64_t i = 0; i < pairs; i++) {
        double angle = angle_of(task, at.i2, i) / (factors ? factors[i] : 1);
        double *first = params->pairing == TENON_ROPE_HALVES ? &x[i] : &x[2 * i];
        double *second = params->pairing == TENON_ROPE_HALVES ? first + pairs : first + 1;
        double a = *first, b = *second;
        *first = params->magnitude * (a * cos(angle) - b * sin(angle));
        *second = params->magnitude * (a * sin(angle) + b * cos(angle));
    }
    row_store(task->output, at, whole);
    return TENON_OK;
}

const reference_op rope_ops[] = {
    {TENON_OP_ROPE, .step = rope},
    {0},
};
