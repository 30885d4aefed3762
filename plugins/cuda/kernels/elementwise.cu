/* The unary, binary and gated ops. A thread has four values of a row. */
#include "floats.cuh"
#include "operators.cuh"

DEVICE void load_repeating(const kernel_operand &b, Index at, float (&to)[4]) {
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
    if (p.op == TENON_OP_DIAGONAL_MASK) {
        map(x,
            [&](float v, int i) { return (int)(at.x + i - at.y) > (int)p.fields[0] ? second : v; });
    } else if (p.op == TENON_OP_XIELU) {
        float below = __uint_as_float(p.fields[2]), epsilon = __uint_as_float(p.fields[3]);
        map(x, [&](float v, int) {
            return first * v + (v > 0 ? second * v * v : below * (expm1f(fminf(v, epsilon)) - v));
        });
    } else if (p.op == TENON_OP_CLAMPED_SWIGLU) {
        map(x, [&](float v, int i) { return gate_by(TENON_OP_CLAMPED_SWIGLU, p.fields, v, y[i]); });
    } else {
        apply(p.op, x, y, first, second);
    }
    store_four(p.result, row_address(p.result, at), at.x, x);
}
