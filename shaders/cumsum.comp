/* Running sums. A workgroup has a row, and takes a few values for each thread at a time. */
#version 460
#include "common.glsl"
#include "floats.glsl"

const uint OWN = 4;

PARAMETERS {
    operand result, x;
};

shared float running[2][THREADS]; /* the steps of a scan take turns at the two */

/* The sums over the earlier threads, and over all. */
vec2 scan_workgroup(float own) {
    uint turn = 0;
    barrier();
    running[0][THREAD] = own;
    barrier();
    for (uint gap = 1; gap < THREADS; gap *= 2) {
        if (THREAD >= gap) {
            own += running[turn][THREAD - gap];
        }
        turn ^= 1;
        running[turn][THREAD] = own;
        barrier();
    }
    return vec2(THREAD == 0 ? 0 : running[turn][max(THREAD, 1) - 1], running[turn][THREADS - 1]);
}

void main() {
    uvec3 row = own_row(x.shape).yzw;
    float carried = 0;
    for (uint done = 0; done < x.shape.x; done += OWN * THREADS) {
        uint first = done + OWN * THREAD;
        float sums[OWN], sum = 0;
        [[unroll]] for (uint i = 0; i < OWN; i++) {
            if (first + i < x.shape.x) {
                sum += load(x, uvec4(first + i, row));
            }
            sums[i] = sum;
        }
        vec2 scan = scan_workgroup(sum);
        [[unroll]] for (uint i = 0; i < OWN; i++) {
            if (first + i < x.shape.x) {
                store(result, uvec4(first + i, row), carried + scan.x + sums[i]);
            }
        }
        carried += scan.y;
    }
}
