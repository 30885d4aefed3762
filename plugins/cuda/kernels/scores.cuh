/* What softmax and attention do to a score. */
#pragma once

#include "floats.cuh"

/* ALiBi's, as <tenon/ops.h> defines it. */
DEVICE float slope_of(u32 head, u32 heads, float max_bias) {
    u32 whole = SIGN_BIT >> __clz((int)heads);
    return exp2f(-max_bias * (head < whole ? (float)head + 1 : (float)(head - whole) + 0.5f) /
                 (float)whole);
}

/* A slope may be so small that it is 0. */
DEVICE float masked(float score, float slope, float mask) {
    return fmaf(mask == -INFINITY ? 1 : slope, mask, score);
}
