/* Ranks cells for sparse attention. A workgroup has one query and a tile's rows of keys, which it
 * multiplies by a tile's columns of heads at a time. */
#version 460
#include "common.glsl"
#include "float_tile.glsl"
#include "floats.glsl"
#include "formats/all.glsl"
#include "reduce.glsl"

layout(constant_id = 1) const uint QUERY_FORMAT = 0;
layout(constant_id = 2) const uint KEY_FORMAT = 0;

PARAMETERS {
    operand result, queries, keys, weights, mask;
};

/* What this thread's heads, from `first_head`, add to its four keys. `tile` is the first cell, the
 * query, 0 and the batch. */
vec4 score_heads(uvec4 tile, uint first_head) {
    uint key_batch = tile.w / (queries.shape.w / keys.shape.w), heads = queries.shape.z;
    row key = row_of(KEY_FORMAT, keys, uvec3(min(tile.x + THREAD % SIDE, keys.shape.y - 1), 0, key_batch));
    row query = row_of(QUERY_FORMAT, queries, uvec3(tile.y, min(first_head + THREAD % SIDE, heads - 1), tile.w));
    clear_sums();
    for (uint g = 0; g < pieces(keys.shape.x, 32); g++) {
        vec4 values[8];
        if (THREAD < SIDE) {
            load_group(KEY_FORMAT, keys, key, g, values);
            [[unroll]] for (uint i = 0; i < 8; i++) {
                staged[i][THREAD] = values[i];
            }
        } else {
            [[dont_unroll]] for (uint i = 0; i < 8; i++) {
                staged[i][THREAD] = load_four(QUERY_FORMAT, queries, query, 8 * g + i);
            }
        }
        add_staged();
    }
    vec4 scores = vec4(0);
    [[unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
        uint head = first_head + column_place(c);
        if (head < heads) {
            scores += load(weights, uvec4(head, tile.yzw)) * max(sums[c], 0);
        }
    }
    return scores;
}

void main() {
    uvec4 tile = index_of(WORKGROUP, uvec4(pieces(result.shape.x, SIDE), result.shape.yzw));
    tile.x *= SIDE;
    uvec4 own = tile + uvec4(THREAD, 0, 0, 0);
    bool has_cell = THREAD < SIDE && own.x < result.shape.x;
    float added = 0;
    if (has_cell && is_present(mask)) {
        added = load(mask, own % mask.shape);
    }
    bool is_seen = workgroup_max(uint(has_cell && !is_minus_infinity(added))) != 0;
    vec4 scores = vec4(0);
    for (uint head = 0; is_seen && head < queries.shape.z; head += SIDE) {
        scores += score_heads(tile, head);
    }
    staged[0][THREAD] = scores;
    barrier();
    if (has_cell) {
        float sum = 0;
        for (uint from = THREAD % 16; from < THREADS; from += 16) { /* as row_place shares them out */
            sum += staged[0][from][THREAD / 16];
        }
        store(result, own, is_minus_infinity(added) ? added : added + sum);
    }
}
