/* A tile of a product in plain f32, for whatever can be read four values at a time. */
#pragma once

#include "floats.cuh"

/* The callbacks are:
 *
 *     load_row(which, first, to)   values `first` and on of row loaded_place() + 64 * which
 *     load_column(first, to)       likewise of column loaded_place()
 *     keep(column)                 gives a function of (row, value) */
DEVICE u32 loaded_place() {
    return threadIdx.x / 4;
}

template <class LoadRow, class LoadColumn, class Keep>
DEVICE void multiply_float_tile(u32 length, LoadRow load_row, LoadColumn load_column, Keep keep) {
    constexpr u32 DEPTH = 16, SIDE = FLOAT_TILE_COLUMNS;
    /* Two halves of the rows, and then the columns. */
    struct alignas(16) Level {
        float values[3 * SIDE + 8];
    };
    static_assert(DEPTH * sizeof(Level) == FLOAT_TILE_SHARED_BYTES && FLOAT_TILE_ROWS == 2 * SIDE);
    Level *levels = shared_memory<Level>();
    u32 own_row = threadIdx.x % 16 * 4, own_column = threadIdx.x / 16 * 4,
        own_level = threadIdx.x % 4 * 4;
    float sums[4][8] = {};
    for (u32 first = 0; first < length; first += DEPTH) {
        float loaded[3][4];
        load_row(0, first + own_level, loaded[0]);
        load_row(1, first + own_level, loaded[1]);
        load_column(first + own_level, loaded[2]);
        __syncthreads();
        UNROLLED for (u32 i = 0; i < 12; i++) {
            levels[own_level + i % 4].values[i / 4 * SIDE + loaded_place()] = loaded[i / 4][i % 4];
        }
        __syncthreads();
        UNROLLED for (u32 k = 0; k < DEPTH; k++) {
            const float *level = levels[k].values;
            UNROLLED for (u32 i = 0; i < 32; i++) {
                sums[i / 8][i % 8] += level[i % 8 / 4 * SIDE + own_row + i % 4] *
                                      level[2 * SIDE + own_column + i / 8];
            }
        }
    }
    UNROLLED for (u32 column = 0; column < 4; column++) {
        auto keep_row = keep(own_column + column);
        UNROLLED for (u32 i = 0; i < 8; i++) {
            keep_row(i / 4 * SIDE + own_row + i % 4, sums[column][i]);
        }
    }
}
