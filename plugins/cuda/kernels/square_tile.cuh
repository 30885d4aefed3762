/* A team's part of a GEMM's tile in squares: a row for each of its lanes, by 64 columns. */
#pragma once

#include "gemm.cuh"
#include "squares.cuh"

constexpr u32 PLANE_STRIDE = sizeof(QuadPlane) / sizeof(uint4);

struct SquareTile {
    float sums[4][4][8]; /* by 16 rows and by 16 columns */
    u32 first_row, first_column, live_quarters;

    METHOD explicit SquareTile(const Tile &tile)
        : sums(), first_row(team_start() % GEMM_SIDE), first_column(team_start() / GEMM_SIDE * 64),
          live_quarters(count_live_quarters(tile, first_column)) {
    }

    static METHOD u32 row_squares() {
        return team_lanes() / 16;
    }

    /* Each sum times `factor_of(place)`. It overwrites shared memory. */
    template <class Factor> METHOD void keep(const Tile &tile, Factor factor_of) {
        const ResultColumn *columns = list_columns(tile, factor_of);
        u32 row = tile.row_tile * GEMM_SIDE + first_row + own_first_row();
        UNROLLED for (u32 n = 0; n < 4; n++) {
            keep_sums(tile, [&](auto visit) {
                UNROLLED for (u32 c = 0; c < own_columns(); c++) {
                    ResultColumn column = columns[first_column + 16 * n + own_column(c)];
                    UNROLLED for (u32 i = 0; i < row_squares() * own_rows(); i++) {
                        u32 m = i / own_rows(), r = i % own_rows();
                        visit(column, row, 16 * m + row_step(r), sums[m][n][place_of(r, c)]);
                    }
                }
            });
        }
    }
};
