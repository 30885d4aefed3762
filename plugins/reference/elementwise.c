/* Ops whose every result depends on one value of each input. */
#include "op.h"

#include <math.h>

static double add(double a, double b) {
    return a + b;
}

static double mul(double a, double b) {
    return a * b;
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
    {TENON_OP_MUL, map, .binary = mul},
    {TENON_OP_SILU, map, .unary = silu},
    {TENON_OP_GELU, map, .unary = gelu},
    {TENON_OP_SWIGLU, map, .unary = silu, .binary = mul},
    {0},
};
