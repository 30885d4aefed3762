/* Functions of one value that several kernels need. */
#pragma once

#include "common.cuh"

DEVICE float softplus(float x) {
    return (x < 0 ? 0 : x) + log1pf(expf(-fabsf(x)));
}

DEVICE float limited(float x, float low, float high) {
    return x < low ? low : x > high ? high : x;
}

DEVICE float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

/* 0, not NaN, for a closed gate at an infinity. */
DEVICE float gated(float x, float share) {
    return share == 0 ? 0 : x * share;
}

/* Of silu, gelu, gelu_erf, gelu_quick or relu. */
DEVICE float activated(u32 op, float x) {
    switch (op) {
    case TENON_OP_SILU:
        return gated(x, sigmoid(x));
    case TENON_OP_GELU:
        return gated(x, sigmoid(1.59576912f * x * (1 + 0.044715f * x * x)));
    case TENON_OP_GELU_ERF:
        return gated(x, 0.5f * erfcf(-0.70710678f * x));
    case TENON_OP_GELU_QUICK:
        return gated(x, sigmoid(1.702f * x));
    default:
        return x < 0 ? 0 : x;
    }
}

/* The gated ops, which are in the order of their functions. `fields` are the op's parameters. */
DEVICE float gate_by(u32 op, const u32 fields[4], float gate, float up) {
    if (op != TENON_OP_CLAMPED_SWIGLU) {
        return activated(op - TENON_OP_SWIGLU + TENON_OP_SILU, gate) * up;
    }
    float steepness = __uint_as_float(fields[0]), limit = __uint_as_float(fields[1]);
    gate = limited(gate, -INFINITY, limit);
    return gated(gate, sigmoid(steepness * gate)) *
           (limited(up, -limit, limit) + (fields[2] & TENON_SWIGLU_NO_BIAS ? 0.0f : 1.0f));
}
