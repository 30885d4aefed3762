/* What the kernels do one way on NVIDIA's cards, and another in hip/kernels/amd.cuh. */
#pragma once

#include <ptx.cuh>

/* Whether, after a barrier, one thread's fence serves for the stores of the whole block. */
constexpr bool BARRIERS_AWAIT_STORES = true;

DEVICE uint32_t to_f16_pair(float low, float high) {
    return compute_capability() >= 80 ? cvt_f16x2(high, low) : to_f16(low) | to_f16(high) << 16;
}

/* A sum of products of 15-bit codes and signed bytes, four at a time. */
struct ShortDot {
    int sum = 0;

    /* From four 16-bit integers to the form that `add` takes. */
    static METHOD uint2 arranged(uint2 shorts) {
        return shorts;
    }

    METHOD void add(uint2 shorts, uint32_t bytes) {
        sum = __dp2a_hi((int)shorts.y, (int)bytes, __dp2a_lo((int)shorts.x, (int)bytes, sum));
    }

    METHOD int total() const {
        return sum;
    }
};
