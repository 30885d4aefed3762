/* Matmul of quantized weights and many 8-bit columns. Each step stages two groups of each line. */
#version 460
#extension GL_EXT_integer_dot_product : require
#define INTEGER_DOT
#include "common.glsl"
#include "products.glsl"
#include "reduce.glsl"
#include "tile.glsl"

shared uvec4 row_lows[2 * SIDE], row_highs[2 * SIDE], column_lows[2 * SIDE], column_highs[2 * SIDE];
shared vec4 row_scales[2 * SIDE];
shared uvec2 column_notes[2 * SIDE];

void add_staged(uint first) {
    group w[OWN_ROWS];
    [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
        uint i = first + row_place(r);
        w[r] = group(row_lows[i], row_highs[i], 0, row_scales[i].xy, row_scales[i].zw);
    }
    [[unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
        uint i = first + column_place(c);
        byte_group x = byte_group(column_lows[i], column_highs[i], column_notes[i]);
        [[unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
            sums[c][r] = add_group_product(sums[c][r], w[r], x);
        }
    }
}

void main() {
    if (!find_tile()) {
        return;
    }
    row own_row = weight_row(THREAD % SIDE);
    uint64_t own_column = column_address(THREAD % SIDE);
    clear_sums();
    uint outliers = workgroup_or(column_outliers(own_column, groups).at[0]), steps = pieces(groups, 2);
    for (uint step = 0; step < (outliers == 0 ? steps : 2 * steps); step++) {
        uint term = uint(step >= steps), g = 2 * (step - term * steps);
        if (term == 1 && (outliers >> g % 32 & 3) == 0) {
            continue;
        }
        uint own_group = min(g + THREAD / SIDE, groups - 1);
        group w = decode_group(FORMAT, own_row, own_group);
        byte_group x = load_byte_group(column_term(own_column, groups, term), own_group);
        barrier();
        row_lows[THREAD] = centred(w.low, w.zero);
        row_highs[THREAD] = centred(w.high, w.zero);
        row_scales[THREAD] = vec4(w.scale, w.offset);
        column_lows[THREAD] = x.low;
        column_highs[THREAD] = x.high;
        column_notes[THREAD] = x.notes;
        barrier();
        [[dont_unroll]] for (uint i = 0; i < min(2, groups - g); i++) {
            add_staged(i * SIDE);
        }
    }
    [[dont_unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
        target to = target_of(column_place(c));
        [[dont_unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
            store_product(to, row_place(r), own_sum(r, c));
        }
    }
}
