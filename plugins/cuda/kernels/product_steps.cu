/* The kernels that come before and after a product. */
#include "columns.cuh"
#include "products.cuh"
#include "reduce.cuh"

DEVICE void write_as_f16(char *to, const kernel_operand &x, const char *row) {
    u32 groups = pieces(x.shape[0], 32), exponent = exponent_for_f16(x, row);
    for_sixteens(x, row, [&](u32 number, float *values) {
        UNROLLED for (int i = 0; i < 16; i++) {
            values[i] *= __uint_as_float((254 - exponent) << 23);
        }
        if (number < 2 * groups) {
            store(to + 32ull * number, to_f16_quad(values));
            store(to + 32ull * number + 16, to_f16_quad(values + 8));
        }
    });
    if (threadIdx.x == 0) {
        store(to + 64ull * groups, exponent << 23);
    }
}

DEVICE void write_as_bf16_pairs(char *to, const kernel_operand &x, const char *row) {
    for_sixteens(x, row, [&](u32 number, float *values) {
        UNROLLED for (u32 i = 0; i < 4 && number < 2 * pieces(x.shape[0], 32); i++) {
            u32 term = i / 2, quad = i % 2, words[4] = {};
            UNROLLED for (u32 j = 0; j < 8; j++) {
                float &value = values[8 * quad + j];
                u32 bits = to_bf16(value);
                words[j / 2] |= bits << j % 2 * 16;
                value = isinf(value) ? 0 : value - __uint_as_float(bits << 16);
            }
            store(to + 128ull * (number / 2) + 64 * term + 32 * (number % 2) + 16 * quad,
                  uint4{words[0], words[1], words[2], words[3]});
        }
    });
}

/* A block has a column. */
KERNEL(prepare_columns, columns_parameters, THREADS, 1) {
    Index at = row_index(p.x, blockIdx.x);
    const char *row = row_address(p.x, at);
    char *to = row_address(p.columns, at);
    switch (p.form) {
    case AS_F32:
        return write_planar<AS_F32>(to, p.x, row);
    case AS_BYTES:
        return write_planar<AS_BYTES>(to, p.x, row);
    case AS_F16:
        return write_as_f16(to, p.x, row);
    default:
        return write_as_bf16_pairs(to, p.x, row);
    }
}

/* One block sorts the pairs into tiles. Shared memory has a word for each expert: first its count,
 * and then its next free place. The last is for the skipped pairs. */
KERNEL(route, route_parameters, 1024, 1) {
    u32 *places = shared_memory<u32>(), *table = reinterpret_cast<u32 *>(p.routes.address);
    u32 slots = p.ids.shape[0], stride = p.routes.shape[0], width = stride - 1;
    auto for_pairs = [&](auto visit) {
        __syncthreads();
        for (u32 pair = threadIdx.x; pair < slots * p.ids.shape[1]; pair += blockDim.x) {
            u32 expert =
                load_index(p.step, p.ids, {pair % slots, pair / slots, 0, 0}, p.experts, p.skips);
            if (expert != NONE) {
                visit(pair, expert, atomicAdd(&places[min(expert, p.experts)], 1u));
            }
        }
        __syncthreads();
    };
    for (u32 i = threadIdx.x; i < stride * p.routes.shape[1]; i += blockDim.x) {
        table[i] = NONE;
    }
    for (u32 expert = threadIdx.x; expert <= p.experts; expert += blockDim.x) {
        places[expert] = 0;
    }
    for_pairs([](u32, u32, u32) {});
    for (u32 expert = 0, tile = 0; threadIdx.x == 0 && expert <= p.experts; expert++) {
        u32 tiles = pieces(places[expert], width);
        places[expert] = tile * width;
        tile += tiles;
    }
    for_pairs([&](u32 pair, u32 expert, u32 place) {
        u32 *tile = table + (u64)(place / width) * stride;
        tile[1 + place % width] = pair;
        if (place % width == 0) {
            tile[0] = expert;
        }
    });
}

/* Adds up a shared tile's sums in the order of their depths. A warp has a column. */
KERNEL(join_tiles, product_parameters, THREADS, 1) {
    const tile_schedule &s = p.schedule;
    u32 width = p.width, blocks = width / (THREADS / WARP);
    u32 number = blockIdx.x / blocks, place = blockIdx.x % blocks * (THREADS / WARP) + warp();
    Tile tile(p, width, whole_tile(p, s.whole_tiles + number));
    if (tile.matrix[0] == NONE) {
        return;
    }
    Target target(tile, place);
    u32 first_row = tile.row_tile * GEMM_SIDE + lane();
    float sums[GEMM_SIDE / WARP] = {};
    auto add = [&](u32 slot) {
        UNROLLED for (u32 i = 0; i < GEMM_SIDE / WARP; i++) {
            if (first_row + WARP * i < p.result.shape[0]) {
                sums[i] += load<float>(address_of(p.partial, {WARP * i + lane(), place, slot, 0}));
            }
        }
    };
    if (target.row && tile.matrix[0] != SKIPPED) {
        u32 start = number * s.units;
        if (start % s.share_units) {
            add(s.shares + number);
        }
        for (u32 share = pieces(start, s.share_units); share * s.share_units < start + s.units;
             share++) {
            add(share);
        }
    }
    UNROLLED for (u32 i = 0; i < GEMM_SIDE / WARP; i++) {
        target.keep(p, first_row + WARP * i, sums[i]);
    }
}
