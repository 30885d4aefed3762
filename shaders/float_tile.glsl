/* Multiplies 32 values of a tile's rows and columns in shared memory. */
#include "tile.glsl"

/* Thread t fills line t: the rows, and then the columns. */
shared vec4 staged[8][2 * SIDE];

void add_staged() {
    barrier();
    [[dont_unroll]] for (uint quad = 0; quad < 8; quad++) {
        mat4 rows = transpose(mat4(staged[quad][row_place(0)], staged[quad][row_place(1)], staged[quad][row_place(2)], staged[quad][row_place(3)]));
        [[unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
            vec4 x = staged[quad][SIDE + column_place(c)];
            sums[c] = sums[c] + rows[0] * x.x + rows[1] * x.y + rows[2] * x.z + rows[3] * x.w;
        }
    }
    barrier();
}
