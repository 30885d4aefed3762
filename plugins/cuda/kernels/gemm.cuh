/* What the tensor-core matmuls share. A block has 128 rows by 128 columns of the result, and each
 * of its eight warps has 32 rows by 64 columns. */
#pragma once

#include "matrices.cuh"
#include "products.cuh"

/* One quad of each row or column. The padding spreads a row's quads over the banks. */
using QuadPlane = uint4[GEMM_SIDE + 2];

struct WarpTile {
    float sums[2][8][4]; /* by 16 rows and by 8 columns */
    u32 first_row, first_column;
    u32 live_quarters; /* runs of 32 columns that hold one that exists */

    METHOD explicit WarpTile(const Tile &tile)
        : sums(), first_row(warp() % 4 * 32), first_column(warp() / 4 * 64) {
        live_quarters =
            (tile.result_row(first_column) != NONE) + (tile.result_row(first_column + 32) != NONE);
    }

    METHOD uint4 load_rows(const QuadPlane *planes, u32 sixteen) const {
        return ldmatrix_x4<false>(&planes[a_quad()][first_row + 16 * sixteen + a_row()]);
    }

    METHOD uint4 load_columns(const QuadPlane *planes, u32 sixteen) const {
        return ldmatrix_x4<false>(&planes[b_quad()][first_column + 16 * sixteen + b_column()]);
    }

    /* Into dense rows of f32, each times `factor_of(place)`. It overwrites shared memory. */
    template <class Factor> METHOD void keep(const Tile &tile, Factor factor_of) {
        struct Column {
            Target target;
            float factor;
        } *columns = shared_memory<Column>();
        __syncthreads();
        if (threadIdx.x < GEMM_SIDE) {
            columns[threadIdx.x] = {Target(tile, threadIdx.x), factor_of(threadIdx.x)};
        }
        __syncthreads();
        u32 row = tile.row_tile * GEMM_SIDE + first_row + lane() / 4;
        /* The addend may be the result, so no load can pass a store: they come 16 at a time. */
        UNROLLED for (u32 first = 0; first < 16; first += 4) {
            auto for_sums = [&](auto visit) {
                UNROLLED for (u32 c = first; c < first + 4; c++) {
                    Column column = columns[first_column + c / 2 * 8 + lane() % 4 * 2 + c % 2];
                    UNROLLED for (u32 r = 0; r < 4; r++) {
                        bool exists = column.target.row && row + 8 * r < tile.p.result.shape[0];
                        visit(column, exists, 4ull * row + 32 * r,
                              sums[r / 2][c / 2][r % 2 * 2 + c % 2]);
                    }
                }
            };
            for_sums([](const Column &c, bool exists, u64 offset, float &sum) {
                sum = fmaf(sum, c.factor,
                           exists && c.target.addend ? load<float>(c.target.addend + offset) : 0);
            });
            for_sums([](const Column &c, bool exists, u64 offset, float sum) {
                if (exists) {
                    store(c.target.row + offset, sum);
                }
            });
        }
    }
};
