/* The unary, binary and gated ops. A thread has four values of a row. */
#include "floats.cuh"
#include "functions.cuh"

template <class Function> DEVICE void map(float x[4], Function function) {
    UNROLLED for (int i = 0; i < 4; i++) {
        x[i] = function(x[i], i);
    }
}

DEVICE void apply_unary(u32 op, float x[4], float first, float second) {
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

DEVICE void load_repeating(const kernel_operand &b, Index at, float to[4]) {
    at = repeated(b, at);
    if (b.shape[0] % 4 == 0) {
        load_run<4>(b, row_address(b, at), at.x, to);
    } else {
        map(to, [&](float, int i) {
            return load_value(b, {(at.x + i) % b.shape[0], at.y, at.z, at.w});
        });
    }
}

KERNEL(elementwise, elementwise_parameters, THREADS, 1) {
    Index at;
    if (!find_own_values(p.result, 4, at)) {
        return;
    }
    float x[4], y[4] = {1, 1, 1, 1};
    float first = __uint_as_float(p.fields[0]), second = __uint_as_float(p.fields[1]);
    load_run<4>(p.a, row_address(p.a, at), at.x, x);
    if (is_present(p.b)) {
        load_repeating(p.b, at, y);
    }
    if (p.op == TENON_OP_ADD || p.op == TENON_OP_SUB) {
        map(x, [&](float v, int i) { return p.op == TENON_OP_ADD ? v + y[i] : v - y[i]; });
    } else if (p.op == TENON_OP_DIV) {
        map(x, [&](float v, int i) { return v / y[i]; });
    } else if (p.op == TENON_OP_DIAGONAL_MASK) {
        map(x,
            [&](float v, int i) { return (int)(at.x + i - at.y) > (int)p.fields[0] ? second : v; });
    } else if (p.op == TENON_OP_XIELU) {
        float below = __uint_as_float(p.fields[2]), epsilon = __uint_as_float(p.fields[3]);
        map(x, [&](float v, int) {
            return first * v + (v > 0 ? second * v * v : below * (expm1f(fminf(v, epsilon)) - v));
        });
    } else if (p.op == TENON_OP_CLAMPED_SWIGLU) {
        map(x, [&](float v, int i) { return gate_by(TENON_OP_CLAMPED_SWIGLU, p.fields, v, y[i]); });
    } else { /* the gates are in the order of their functions, and MUL has none */
        apply_unary(p.op >= TENON_OP_SWIGLU ? p.op - TENON_OP_SWIGLU + TENON_OP_SILU : p.op, x,
                    first, second);
        map(x, [&](float v, int i) { return v * y[i]; });
    }
    store_four(p.result, row_address(p.result, at), at.x, x);
}
