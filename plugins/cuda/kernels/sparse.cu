/* The ops that rank cells for sparse attention, and mask all but the best. */
#include "float_tile.cuh"
#include "reduce.cuh"

/* As load_run, but fast for a cache of f16 or bf16 too. */
DEVICE void load_key_values(const kernel_operand &keys, const char *row, u32 first, float to[4]) {
    if (keys.is_wide && keys.type != TENON_TYPE_F32) {
        uint2 bits = first < keys.shape[0] ? load_constant<uint2>(row + 2ull * first) : uint2{};
        from_pair(keys.type, bits.x, to);
        from_pair(keys.type, bits.y, to + 2);
    } else {
        load_run<4>(keys, row, first, to);
    }
}

/* A block has one query and a tile's rows of keys, which it multiplies by a tile's columns of heads
 * at a time. The 16 threads that share a key keep sums of their own until the end. */
KERNEL(key_scores, key_scores_parameters, THREADS, 2) {
    constexpr u32 SHARERS = 16;
    struct Shared {
        char tile[FLOAT_TILE_SHARED_BYTES];
        float sums[SHARERS][FLOAT_TILE_ROWS];
    } &shared = *shared_memory<Shared>();
    static_assert(sizeof(Shared) == KEY_SCORES_SHARED_BYTES);
    u32 cells = p.result.shape[0], heads = p.queries.shape[2];
    Index tile = index_of(blockIdx.x, pieces(cells, FLOAT_TILE_ROWS), p.result.shape[1], 1);
    Index own = {tile.x * FLOAT_TILE_ROWS + threadIdx.x, tile.y, 0, tile.w};
    bool has_cell = threadIdx.x < FLOAT_TILE_ROWS && own.x < cells;
    float score = !has_cell            ? -INFINITY
                  : is_present(p.mask) ? load_value(p.mask, repeated(p.mask, own))
                                       : 0;
    for (u32 i = threadIdx.x; i < SHARERS * FLOAT_TILE_ROWS; i += THREADS) {
        shared.sums[i / FLOAT_TILE_ROWS][i % FLOAT_TILE_ROWS] = 0;
    }
    bool is_seen = over_block<Greatest>(u32{score != -INFINITY});
    const char *keys[2];
    UNROLLED for (u32 i = 0; i < 2; i++) {
        u32 cell = min(tile.x * FLOAT_TILE_ROWS + loaded_place() + 64 * i, cells - 1);
        keys[i] =
            row_address(p.keys, {0, cell, 0, tile.w / (p.queries.shape[3] / p.keys.shape[3])});
    }
    ROLLED for (u32 done = 0; is_seen && done < heads; done += FLOAT_TILE_COLUMNS) {
        const char *query =
            row_address(p.queries, {0, tile.y, min(done + loaded_place(), heads - 1), tile.w});
        multiply_float_tile(
            p.keys.shape[0],
            [&](u32 which, u32 first, float to[4]) {
                load_key_values(p.keys, keys[which], first, to);
            },
            [&](u32 first, float to[4]) { load_run<4>(p.queries, query, first, to); },
            [&](u32 place) {
                bool exists = done + place < heads;
                float weight =
                    exists ? load_value(p.weights, {done + place, tile.y, 0, tile.w}) : 0;
                return [&shared, exists, weight](u32 key, float product) {
                    shared.sums[threadIdx.x / SHARERS][key] +=
                        exists ? weight * fmaxf(product, 0) : 0;
                };
            });
    }
    __syncthreads();
    if (has_cell) {
        float sum = 0;
        UNROLLED for (u32 i = 0; i < SHARERS; i++) {
            sum += shared.sums[i][threadIdx.x];
        }
        store_value(p.result, own, score + sum);
    }
}

/* The cell that is number at.x among those that a row names, or one that is out of range. */
DEVICE u32 named_cell(const keep_cells_parameters &p, Index at) {
    u32 picked_cells = p.picks.shape[0] * p.pick_cells;
    if (at.x >= picked_cells) {
        return load<u32>(address_of(p.extra, {at.x - picked_cells, at.y, at.z, at.w}));
    }
    u32 pick = load<u32>(address_of(p.picks, {at.x / p.pick_cells, at.y, at.z, at.w}));
    if (is_present(p.scores) &&
        !(pick < p.scores.shape[0] && load_value(p.scores, {pick, at.y, at.z, at.w}) > -INFINITY)) {
        return NONE;
    }
    if (!is_present(p.members)) {
        return pick;
    }
    return pick < p.members.shape[1]
               ? load<u32>(address_of(p.members, {at.x % p.pick_cells, pick, 0, 0}))
               : NONE;
}

/* The second step of sparse_mask. Threads that name one cell write the same value. */
KERNEL(keep_cells, keep_cells_parameters, THREADS, 1) {
    Index at = index_of(blockIdx.x * THREADS + threadIdx.x, p.row_cells, p.result.shape[1],
                        p.result.shape[2]);
    at.x = at.w < p.result.shape[3] ? named_cell(p, at) : NONE;
    if (at.x < p.result.shape[0]) {
        store_value(p.result, at, load_value(p.mask, repeated(p.mask, at)));
    }
}
