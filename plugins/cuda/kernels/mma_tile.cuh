/* A warp's part of a GEMM's tile on mma: 32 rows by 64 columns. */
#pragma once

#include "gemm.cuh"
#include "mma.cuh"

struct WarpTile {
    float sums[2][8][4]; /* by 16 rows and by 8 columns */
    u32 first_row, first_column, live_quarters;

    METHOD explicit WarpTile(const Tile &tile)
        : sums(), first_row(warp() % 4 * 32), first_column(warp() / 4 * 64),
          live_quarters(count_live_quarters(tile, first_column)) {
    }

    METHOD uint4 load_rows(const QuadPlane *planes, u32 sixteen) const {
        return ldmatrix_x4<false>(&planes[a_quad()][first_row + 16 * sixteen + a_row()]);
    }

    METHOD uint4 load_columns(const QuadPlane *planes, u32 sixteen) const {
        return ldmatrix_x4<false>(&planes[b_quad()][first_column + 16 * sixteen + b_column()]);
    }

    /* Each sum times `factor_of(place)`. It overwrites shared memory. */
    template <class Factor> METHOD void keep(const Tile &tile, Factor factor_of) {
        const ResultColumn *columns = list_columns(tile, factor_of);
        u32 row = tile.row_tile * GEMM_SIDE + first_row + lane() / 4;
        UNROLLED for (u32 first = 0; first < 16; first += 4) {
            keep_sums(tile, [&](auto visit) {
                UNROLLED for (u32 c = first; c < first + 4; c++) {
                    ResultColumn column =
                        columns[first_column + c / 2 * 8 + lane() % 4 * 2 + c % 2];
                    UNROLLED for (u32 r = 0; r < 4; r++) {
                        visit(column, row, 8 * r, sums[r / 2][c / 2][r % 2 * 2 + c % 2]);
                    }
                }
            });
        }
    }
};
