/* The elementwise ops that have at most two parameters, on a few values. */
#pragma once

#include "functions.cuh"

template <int N, class Function> DEVICE void map(float (&x)[N], Function function) {
    UNROLLED for (int i = 0; i < N; i++) {
        x[i] = function(x[i], i);
    }
}

template <int N> DEVICE void apply_unary(u32 op, float (&x)[N], float first, float second) {
#define CASE(OP, formula)                                                                          \
    case TENON_OP_##OP:                                                                            \
        return map(x, [=](float v, int) { return (formula); })
    switch (op) {
        CASE(SCALE, v * first + second);
        CASE(CLAMP, limited(v, first, second));
        CASE(LEAKY_RELU, v > 0 ? v : first * v);
        CASE(SILU, activated(TENON_OP_SILU, v));
        CASE(GELU, activated(TENON_OP_GELU, v));
        CASE(GELU_ERF, activated(TENON_OP_GELU_ERF, v));
        CASE(GELU_QUICK, activated(TENON_OP_GELU_QUICK, v));
        CASE(RELU, activated(TENON_OP_RELU, v));
        CASE(ELU, v > 0 ? v : expm1f(v));
        CASE(SIGMOID, sigmoid(v));
        CASE(HARDSIGMOID, limited((v + 3) / 6, 0, 1));
        CASE(HARDSWISH, gated(v, limited((v + 3) / 6, 0, 1)));
        CASE(TANH, tanhf(v));
        CASE(ABS, fabsf(v));
        CASE(SGN, v > 0 ? 1 : v < 0 ? -1 : v);
        CASE(NEG, -v);
        CASE(STEP, v > 0 ? 1 : v <= 0 ? 0 : v);
        CASE(SQR, v * v);
        CASE(SQRT, sqrtf(v));
        CASE(LOG, logf(v));
        CASE(EXP, expf(v));
        CASE(SIN, sinf(v));
        CASE(COS, cosf(v));
        CASE(SOFTPLUS, softplus(v));
        CASE(EXPM1, expm1f(v));
        CASE(FLOOR, floorf(v));
        CASE(CEIL, ceilf(v));
        CASE(ROUND, roundf(v));
        CASE(TRUNC, truncf(v));
    default:
        return;
    }
}

/* For a unary op, y must be 1. */
template <int N>
DEVICE void apply(u32 op, float (&x)[N], const float (&y)[N], float first, float second) {
    if (op == TENON_OP_ADD || op == TENON_OP_SUB) {
        map(x, [&](float v, int i) { return op == TENON_OP_ADD ? v + y[i] : v - y[i]; });
    } else if (op == TENON_OP_DIV) {
        map(x, [&](float v, int i) { return v / y[i]; });
    } else { /* the gates are in the order of their functions, and MUL has none */
        apply_unary(op >= TENON_OP_SWIGLU ? op - TENON_OP_SWIGLU + TENON_OP_SILU : op, x, first,
                    second);
        map(x, [&](float v, int i) { return v * y[i]; });
    }
}
