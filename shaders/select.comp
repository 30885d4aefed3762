/* Argsort of a row's first few values: a workgroup passes over the row once for each. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "reduce.glsl"
#include "sort_keys.glsl"

PARAMETERS {
    operand result, x;
    SCALARS bool descends;
};

void main() {
    uvec3 row = own_row(result.shape).yzw;
    uvec2 last = uvec2(0); /* below every key */
    for (uint place = 0; place < result.shape.x; place++) {
        uvec2 best = uvec2(NONE);
        for (uint i = THREAD; i < x.shape.x; i += THREADS) {
            uvec2 entry = entry_of(load(x, uvec4(i, row)), i, descends);
            best = precedes(last, entry) && precedes(entry, best) ? entry : best;
        }
        last.x = workgroup_min(best.x);
        last.y = workgroup_min(best.x == last.x ? best.y : NONE);
        if (THREAD == 0) {
            words_at(address_of(result, uvec4(place, row))).at[0] = last.y;
        }
    }
}
