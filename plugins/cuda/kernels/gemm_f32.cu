/* Matmul of any float type in plain f32. It reads the columns where they are. */
#include "float_tile.cuh"
#include "products.cuh"

KERNEL(gemm_f32, product_parameters, THREADS, 2) {
    Tile tile(p, FLOAT_TILE_COLUMNS, whole_tile(p, blockIdx.x));
    if (ends_at_once(tile)) {
        return;
    }
    u32 first_row = tile.row_tile * FLOAT_TILE_ROWS;
    const char *column = tile.column(loaded_place()), *rows[2];
    UNROLLED for (u32 i = 0; i < 2; i++) {
        rows[i] = row_address(p.weights, tile.weight_row(first_row + loaded_place() + 64 * i));
    }
    multiply_float_tile(
        p.weights.shape[0],
        [&](u32 which, u32 first, float to[4]) { load_run<4>(p.weights, rows[which], first, to); },
        [&](u32 first, float to[4]) { load_run<4>(p.columns, column, first, to); },
        [&](u32 place) {
            return [&, target = Target(tile, place)](u32 row, float value) {
                target.keep(p, first_row + row, value);
            };
        });
}
