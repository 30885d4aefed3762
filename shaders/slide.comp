/* As in gpu/sliding.h. A thread has a channel. It has read each earlier input before it replaces that. */
#version 460
#include "common.glsl"
#include "failure.glsl"
#include "floats.glsl"
#include "functions.glsl"

PARAMETERS {
    operand result, window, kept, cache, cell, newest, filters, bias;
    SCALARS bool has_silu;
};

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 1, at)) {
        return;
    }
    uint earlier = kept.shape.x, origin = load_index(cell, uvec4(0), cache.shape.y, false);
    float sum = 0;
    if (is_present(bias)) {
        sum = load(bias, at);
    }
    for (uint tap = 0; origin != NONE && tap <= earlier; tap++) {
        float x = load_float(F32, tap < earlier ? address_of(cache, uvec4(at.y * earlier + tap, origin, 0, 0)) : address_of(newest, at));
        sum += load(filters, uvec4(tap, at.yzw)) * x;
        store_float(F32, address_of(window, uvec4(tap, at.yzw)), x);
        if (tap > 0) {
            store_float(F32, address_of(kept, uvec4(tap - 1, at.yzw)), x);
        }
    }
    float share = has_silu ? sigmoid(sum) : 1;
    store(result, at, is_nan(sum) ? NAN : share == 0 ? 0 : sum * share);
}
