/* Matmul of many columns in f32, with the weights decoded into shared memory. */
#version 460
#include "common.glsl"
#include "float_tile.glsl"
#include "products.glsl"

void main() {
    if (!find_tile()) {
        return;
    }
    row own_row = weight_row(THREAD % SIDE);
    quads_at own_column = quads_at(column_address(THREAD % SIDE));
    clear_sums();
    for (uint g = 0; g < groups; g++) {
        vec4 values[8];
        if (THREAD < SIDE) {
            load_group(FORMAT, weights, own_row, g, values);
        } else {
            [[unroll]] for (uint i = 0; i < 8; i++) {
                values[i] = uintBitsToFloat(own_column.at[8 * g + i]);
            }
        }
        [[unroll]] for (uint i = 0; i < 8; i++) {
            staged[i][THREAD] = values[i];
        }
        add_staged();
    }
    [[dont_unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
        target to = target_of(column_place(c));
        [[dont_unroll]] for (uint r = 0; r < OWN_ROWS; r++) {
            store_product(to, row_place(r), own_sum(r, c));
        }
    }
}
