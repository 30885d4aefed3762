/* Ops whose every result depends on one value of each input. */
#include "op.h"

#include <math.h>

static double add(double a, double b) {
    return a + b;
}

static double subtract(double a, double b) {
    return a - b;
}

static double mul(double a, double b) {
    return a * b;
}

static double divide(double a, double b) {
    return a / b;
}

/* Unlike fmin and fmax, this keeps a NaN. */
static double limit(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

/* x * sigmoid(gate), which tends to 0 even where x is -infinity. */
static double times_sigmoid(double x, double gate) {
    double denominator = 1 + exp(-gate);
    return isinf(denominator) ? copysign(0, x) : x / denominator;
}

static double silu(double x) {
    return times_sigmoid(x, x);
}

/* (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u. */
static double gelu(double x) {
    return times_sigmoid(x, 2 * sqrt(2 / M_PI) * (x + 0.044715 * x * x * x));
}

/* 1 + erf(u) is erfc(-u), which does not cancel either. */
static double gelu_erf(double x) {
    return x == -INFINITY ? 0 : x / 2 * erfc(-x / M_SQRT2);
}

static double gelu_quick(double x) {
    return times_sigmoid(x, 1.702 * x);
}

static double relu(double x) {
    return limit(x, 0, INFINITY);
}

static double elu(double x) {
    return x > 0 ? x : expm1(x);
}

static double sigmoid(double x) {
    return times_sigmoid(1, x);
}

static double hardsigmoid(double x) {
    return limit((x + 3) / 6, 0, 1);
}

static double hardswish(double x) {
    return x <= -3 ? 0 : x * hardsigmoid(x);
}

static double sign(double x) {
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static double negate(double x) {
    return -x;
}

static double step(double x) {
    return isnan(x) ? x : x > 0;
}

static double square(double x) {
    return x * x;
}

double softplus(double x) {
    return relu(x) + log1p(exp(-fabs(x)));
}

static double xielu(const void *params, double x) {
    const tenon_xielu_params *p = params;
    double bend =
        x > 0 ? p->above * x * x : p->below * (expm1(limit(x, -INFINITY, p->epsilon)) - x);
    return p->slope * x + bend;
}

static double scale(const void *params, double x) {
    const tenon_scale_params *line = params;
    return x * line->scale + line->bias;
}

static double clamp(const void *params, double x) {
    const tenon_clamp_params *limits = params;
    return limit(x, limits->low, limits->high);
}

static double leaky_relu(const void *params, double x) {
    const tenon_leaky_relu_params *leak = params;
    return x > 0 ? x : leak->slope * x;
}

static tenon_status clamped_swiglu(const job *task, row at) {
    const tenon_clamped_swiglu_params *params = task->params;
    int64_t length = task->output->shape[0];
    double *x = row_load(task->scratch, task->inputs[0], at);
    const double *up = row_load(x + length, task->inputs[1], at);
    double bias = !(params->flags & TENON_SWIGLU_NO_BIAS);
    for (int64_t i = 0; i < length; i++) {
        double gate = limit(x[i], -INFINITY, params->limit);
        x[i] = times_sigmoid(gate, params->alpha * gate) *
               (limit(up[i], -params->limit, params->limit) + bias);
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

static tenon_status map_with_params(const job *task, row at) {
    double *x = row_load(task->scratch, task->inputs[0], at);
    for (int64_t i = 0; i < task->output->shape[0]; i++) {
        x[i] = task->op->with_params(task->params, x[i]);
    }
    row_store(task->output, at, x);
    return TENON_OK;
}

/* binary(unary(a), b), leaving out whichever the op lacks. */
static tenon_status map(const job *task, row at) {
    int64_t length = task->output->shape[0];
    double *a = row_load(task->scratch, task->inputs[0], at);
    if (task->op->unary) {
        for (int64_t i = 0; i < length; i++) {
            a[i] = task->op->unary(a[i]);
        }
    }
    if (task->op->binary) {
        const double *b = row_load(a + length, task->inputs[1], at);
        for (int64_t i = 0; i < length; i++) {
            a[i] = task->op->binary(a[i], b[i % task->inputs[1]->shape[0]]);
        }
    }
    row_store(task->output, at, a);
    return TENON_OK;
}

const reference_op elementwise_ops[] = {
    {TENON_OP_ADD, map, .binary = add},
    {TENON_OP_SUB, map, .binary = subtract},
    {TENON_OP_MUL, map, .binary = mul},
    {TENON_OP_DIV, map, .binary = divide},
    {TENON_OP_SCALE, map_with_params, .with_params = scale},
    {TENON_OP_CLAMP, map_with_params, .with_params = clamp},
    {TENON_OP_LEAKY_RELU, map_with_params, .with_params = leaky_relu},
    {TENON_OP_XIELU, map_with_params, .with_params = xielu},
    {TENON_OP_SILU, map, .unary = silu},
    {TENON_OP_GELU, map, .unary = gelu},
    {TENON_OP_GELU_ERF, map, .unary = gelu_erf},
    {TENON_OP_GELU_QUICK, map, .unary = gelu_quick},
    {TENON_OP_RELU, map, .unary = relu},
    {TENON_OP_ELU, map, .unary = elu},
    {TENON_OP_SIGMOID, map, .unary = sigmoid},
    {TENON_OP_HARDSIGMOID, map, .unary = hardsigmoid},
    {TENON_OP_HARDSWISH, map, .unary = hardswish},
    {TENON_OP_TANH, map, .unary = tanh},
    {TENON_OP_ABS, map, .unary = fabs},
    {TENON_OP_SGN, map, .unary = sign},
    {TENON_OP_NEG, map, .unary = negate},
    {TENON_OP_STEP, map, .unary = step},
    {TENON_OP_SQR, map, .unary = square},
    {TENON_OP_SQRT, map, .unary = sqrt},
    {TENON_OP_LOG, map, .unary = log},
    {TENON_OP_EXP, map, .unary = exp},
    {TENON_OP_SIN, map, .unary = sin},
    {TENON_OP_COS, map, .unary = cos},
    {TENON_OP_SOFTPLUS, map, .unary = softplus},
    {TENON_OP_EXPM1, map, .unary = expm1},
    {TENON_OP_FLOOR, map, .unary = floor},
    {TENON_OP_CEIL, map, .unary = ceil},
    {TENON_OP_ROUND, map, .unary = round},
    {TENON_OP_TRUNC, map, .unary = trunc},
    {TENON_OP_SWIGLU, map, .unary = silu, .binary = mul},
    {TENON_OP_GEGLU, map, .unary = gelu, .binary = mul},
    {TENON_OP_GEGLU_ERF, map, .unary = gelu_erf, .binary = mul},
    {TENON_OP_GEGLU_QUICK, map, .unary = gelu_quick, .binary = mul},
    {TENON_OP_REGLU, map, .unary = relu, .binary = mul},
    {TENON_OP_CLAMPED_SWIGLU, .step = clamped_swiglu},
    {0},
};
