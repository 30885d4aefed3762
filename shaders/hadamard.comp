/* The Walsh-Hadamard transform. A workgroup holds a row in shared memory. */
#version 460
#include "common.glsl"
#include "floats.glsl"

layout(constant_id = 1) const uint CAPACITY = 1;

PARAMETERS {
    operand result, x;
    SCALARS float scale;
};

shared float values[CAPACITY];

void main() {
    uvec3 row = own_row(result.shape).yzw;
    uint n = x.shape.x;
    for (uint i = THREAD; i < n; i += THREADS) {
        values[i] = scale * load(x, uvec4(i, row));
    }
    barrier();
    for (uint gap = 1; gap < n; gap *= 2) {
        for (uint pair = THREAD; pair < n / 2; pair += THREADS) {
            uint i = 2 * pair - (pair & gap - 1);
            float a = values[i], b = values[i + gap];
            values[i] = a + b;
            values[i + gap] = a - b;
        }
        barrier();
    }
    for (uint i = THREAD; i < n; i += THREADS) {
        store(result, uvec4(i, row), values[i]);
    }
}
