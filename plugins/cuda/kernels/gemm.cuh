/* What the GEMMs on matrix instructions share. A block has 128 rows by 128 columns of the result.
 */
#pragma once

#include "formats/f8.cuh"
#include "products.cuh"

/* One quad of each row or column. The padding spreads a row's quads over the banks. */
using QuadPlane = uint4[GEMM_SIDE + 2];

/* Of the two runs of 32 columns from `first`, how many hold one that exists. */
DEVICE u32 count_live_quarters(const Tile &tile, u32 first) {
    return (tile.result_row(first) != NONE) + (tile.result_row(first + 32) != NONE);
}

struct ResultColumn {
    Target target;
    float factor;
};

/* The whole block must call. It overwrites shared memory. */
template <class Factor>
DEVICE const ResultColumn *list_columns(const Tile &tile, Factor factor_of) {
    ResultColumn *columns = shared_memory<ResultColumn>();
    __syncthreads();
    if (threadIdx.x < GEMM_SIDE) {
        columns[threadIdx.x] = {Target(tile, threadIdx.x), factor_of(threadIdx.x)};
    }
    __syncthreads();
    return columns;
}

/* Into dense rows of f32. `for_sums(visit)` calls `visit(column, row, later, sum)` for a batch of
 * sums, each of the row that is a constant `later` after `row`. The addend may be the result, so no
 * load could pass a store: all of the batch's come first. */
template <class ForSums> DEVICE void keep_sums(const Tile &tile, ForSums for_sums) {
    u32 rows = tile.p.result.shape[0];
    for_sums([&](const ResultColumn &c, u32 row, u32 later, float &sum) {
        bool adds = c.target.row && row + later < rows && c.target.addend;
        sum =
            fmaf(sum, c.factor, adds ? load<float>(c.target.addend + (4ull * row + 4 * later)) : 0);
    });
    for_sums([&](const ResultColumn &c, u32 row, u32 later, float sum) {
        if (c.target.row && row + later < rows) {
            store(c.target.row + (4ull * row + 4 * later), sum);
        }
    });
}

/* Eight weights from `first`, with zeros past the row's end. f8_e4m3 becomes f16, exactly. */
template <u32 TYPE>
DEVICE uint4 load_halves(const kernel_operand &weights, const char *row, u32 first) {
    if (TYPE == F8) {
        float values[8];
        from_f8_codes(load_f8_codes(weights, row, first), values);
        return to_f16_quad(values);
    }
    if (weights.is_wide) {
        return first < weights.shape[0] ? load_constant<uint4>(row + 2ull * first) : uint4{};
    }
    uint4 quad = {};
    ROLLED for (u32 pair = first; pair < first + 8; pair += 2) {
        quad = {quad.y, quad.z, quad.w, 0};
        UNROLLED for (u32 i = 0; i < 2; i++) {
            quad.w |= pair + i < weights.shape[0]
                          ? (u32)load_constant<u16>(row + (pair + i) * weights.strides[0]) << 16 * i
                          : 0;
        }
    }
    return quad;
}
