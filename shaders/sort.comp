/* One step of a bitonic sort of rows of entries, whose length is a power of two and at least a tile.
 * A workgroup has a tile's worth of them. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "sort_keys.glsl"

const uint TILE = 2 * THREADS;

PARAMETERS {
    operand entries, x;
    SCALARS bool descends;
    uint run; /* the length of the runs that are being merged; TILE makes the first runs from x */
    uint gap; /* between the entries compared; below TILE, all smaller gaps follow */
};

shared uvec2 tile[TILE];

uint lower_of(uint pair, uint distance) {
    return 2 * pair - (pair & distance - 1);
}

void main() {
    uvec4 at;
    find_own_values(entries.shape, 2, at);
    pairs_at row = pairs_at(address_of(entries, uvec4(0, at.yzw)));
    if (gap >= TILE) {
        uint i = lower_of(at.x, gap);
        uvec2 a = row.at[i], b = row.at[i + gap];
        if (precedes(b, a) == ((i & run) == 0)) {
            row.at[i] = b;
            row.at[i + gap] = a;
        }
        return;
    }
    uint first = 2 * (at.x - THREAD);
    for (uint i = THREAD; i < TILE; i += THREADS) {
        if (run > TILE) {
            tile[i] = row.at[first + i];
        } else if (first + i < x.shape.x) {
            tile[i] = entry_of(load(x, uvec4(first + i, at.yzw)), first + i, descends);
        } else {
            tile[i] = uvec2(NONE);
        }
    }
    barrier();
    for (uint merged = run > TILE ? run : 2; merged <= run; merged *= 2) {
        for (uint distance = min(merged, TILE) / 2; distance > 0; distance /= 2) {
            uint i = lower_of(THREAD, distance);
            uvec2 a = tile[i], b = tile[i + distance];
            if (precedes(b, a) == ((first + i & merged) == 0)) {
                tile[i] = b;
                tile[i + distance] = a;
            }
            barrier();
        }
    }
    for (uint i = THREAD; i < TILE; i += THREADS) {
        row.at[first + i] = tile[i];
    }
}
