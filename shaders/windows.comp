/* im2col, the pools, and convolution for groups of few filters. A thread has one result. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "windows.glsl"

layout(constant_id = 1) const uint OP = 0;

float over_window(uvec4 at) {
    uint channels = OP == CONV_2D ? filters.shape.z : 1, peak = LOWEST_RANK, count = 0;
    uint first = OP == CONV_2D ? at.z / (result.shape.z / channel_groups) * channels : at.z;
    float sum = 0, value;
    for (uvec3 tap = uvec3(0); tap.z < channels; tap.z++) {
        for (tap.y = 0; tap.y < window.y; tap.y++) {
            for (tap.x = 0; tap.x < window.x; tap.x++) {
                if (load_tap(at.xy, tap.xy, first + tap.z, at.w, value)) {
                    sum += OP == CONV_2D ? value * load(filters, uvec4(tap, at.z)) : value;
                    peak = max(peak, rank_of(value));
                    count++;
                }
            }
        }
    }
    return OP == MAX_POOL ? from_rank(peak) : OP == CONV_2D ? sum : sum / (skips_padding ? max(count, 1) : window.x * window.y);
}

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 1, at)) {
        return;
    }
    float value;
    if (OP == IM2COL) {
        uvec4 tap = index_of(at.x, uvec4(window, image.shape.z, 1));
        load_tap(at.yz, tap.xy, tap.z, at.w, value);
    } else {
        value = over_window(at);
    }
    store(result, at, value);
}
