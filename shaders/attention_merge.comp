/* Joins the parts that attention made of each row's keys. A thread has one result. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "functions.glsl"

PARAMETERS {
    operand result, parts, sinks;
};

const uint BATCH = 16; /* parts whose loads overlap */

void main() {
    uvec4 at;
    if (!find_own_values(result.shape, 1, at)) {
        return;
    }
    uint row = at.y + result.shape.y * (at.z + result.shape.z * at.w), length = result.shape.x;
    float peak = LOWEST_FLOAT, sum = 0, total = 0;
    for (uint done = 0; done < parts.shape.y; done += BATCH) {
        vec3 own[BATCH]; /* a sum, its total and its peak */
        float higher = peak;
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            words_at from = words_at(address_of(parts, uvec4(0, min(done + i, parts.shape.y - 1), row, 0)));
            own[i] = uintBitsToFloat(uvec3(from.at[at.x], from.at[length], from.at[length + 1]));
            higher = max(higher, own[i].z);
        }
        float fading = exponential(peak - higher);
        peak = higher;
        sum *= fading;
        total *= fading;
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            if (done + i < parts.shape.y) {
                float share = exponential(own[i].z - peak);
                sum += share * own[i].x;
                total += share * own[i].y;
            }
        }
    }
    if (is_present(sinks) && total != 0) {
        total += exponential(load(sinks, uvec4(at.z, 0, 0, 0)) - peak);
    }
    store(result, at, total == 0 && !is_nan(total) ? 0 : sum / total);
}
