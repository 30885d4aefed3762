/* What the matmul kernels share: which tile of the result a block has, and where its operands are.
 * A tile that overhangs reads its last row or its first column again, and does not store them. */
#pragma once

#include "floats.cuh"

/* A block's part of a tile, in units of depth. */
struct Stretch {
    u32 tile;
    u32 slot; /* for its sums, or NONE if they go to the result */
    u32 first, end;
};

DEVICE Stretch whole_tile(const product_parameters &p, u32 number) {
    return {number, NONE, 0, p.schedule.units};
}

DEVICE Stretch own_stretch(const product_parameters &p) {
    const tile_schedule &s = p.schedule;
    if (blockIdx.x < s.whole_tiles) {
        return whole_tile(p, blockIdx.x);
    }
    u32 share = blockIdx.x - s.whole_tiles;
    if (share < s.shares) {
        u32 tile = share * s.share_units / s.units, first = share * s.share_units - tile * s.units;
        return {s.whole_tiles + tile, share, first, min(first + s.share_units, s.units)};
    }
    u32 tile = s.late_tiles[share - s.shares];
    return {s.whole_tiles + tile, s.shares + tile, 0,
            s.share_units - tile * s.units % s.share_units};
}

struct TilePlace {
    u32 row_tile, column_tile, slot;
    u32 batch;
    u32 first_column; /* of the batch, counted through all rows of the result */
};

struct Tile : TilePlace {
    const product_parameters &p;
    u32 width, matrix[2];
    uint2 units;

    /* Neighbouring tiles share their weights. */
    METHOD Tile(const product_parameters &parameters, u32 columns, Stretch own)
        : p(parameters), width(columns), units{own.first, own.end} {
        Index at = index_of(own.tile, p.column_tiles, p.row_tiles, 1);
        column_tile = at.x;
        row_tile = at.y;
        slot = own.slot;
        batch = at.w;
        first_column = at.w * p.result.shape[1];
        matrix[1] = 0;
        if (p.routing == BATCHED) {
            matrix[0] = at.w % p.result.shape[2] / (p.result.shape[2] / p.weights.shape[2]);
            matrix[1] = at.w / p.result.shape[2] / (p.columns.shape[3] / p.weights.shape[3]);
        } else if (p.routing == BY_IDS) {
            u32 slots = p.routes.shape[0];
            matrix[0] =
                load_index(p.step, p.routes, {column_tile % slots, column_tile / slots, 0, 0},
                           p.weights.shape[2], p.skips);
        } else {
            matrix[0] = load<u32>(row_address(p.routes, {0, column_tile, 0, 0}));
        }
    }

    METHOD Index weight_row(u32 row) const {
        return {0, min(row, p.weights.shape[1] - 1), matrix[0], matrix[1]};
    }

    /* Which row of the result a column of the tile makes, or NONE. Those that exist come first. */
    METHOD u32 result_row(u32 place) const {
        if (p.routing == BY_ROUTES) {
            return load<u32>(address_of(p.routes, {1 + place, column_tile, 0, 0}));
        }
        if (p.routing == BY_IDS) {
            return place == 0 ? column_tile : NONE;
        }
        u32 column = column_tile * width + place;
        return column < p.result.shape[1] ? first_column + column : NONE;
    }

    METHOD char *column(u32 place) const {
        u32 number = result_row(place);
        Index at = row_index(p.result, number == NONE ? result_row(0) : number);
        at.y = min(at.y, p.columns.shape[1] - 1); /* a token's experts may share a column */
        return row_address(p.columns, at);
    }
};

/* Where a column of a tile goes. */
struct Target {
    char *row; /* null if nowhere */
    const char *addend;

    METHOD Target(const Tile &tile, u32 place) : row(nullptr), addend(nullptr) {
        const product_parameters &p = tile.p;
        u32 number = tile.result_row(place);
        if (number != NONE && tile.slot != NONE) {
            row =
                row_address(p.partial, {0, place, tile.slot, 0}) - 4ull * GEMM_SIDE * tile.row_tile;
        } else if (number != NONE) {
            Index at = row_index(p.result, number);
            row = row_address(p.result, at);
            addend = is_present(p.addend) ? row_address(p.addend, repeated(p.addend, at)) : nullptr;
        }
    }

    METHOD void keep(const product_parameters &p, u32 i, float value) const {
        if (row && i < p.result.shape[0]) {
            value += addend ? load<float>(addend + i * p.addend.strides[0]) : 0;
            store_float(p.result.type, row + i * p.result.strides[0], value);
        }
    }
};

/* Whether the block has nothing to multiply, which is the same for all its threads. If that is
 * because its columns are skipped, it has written its share of their zeros, or join_tiles will. */
DEVICE bool ends_at_once(const Tile &tile) {
    if (tile.matrix[0] == SKIPPED && tile.slot == NONE) {
        u32 rows = tile.p.result.shape[0], share = pieces(rows, tile.p.row_tiles);
        u32 first = tile.row_tile * share, end = min(first + share, rows);
        ROLLED for (u32 place = warp(); place < tile.width; place += THREADS / WARP) {
            Target target(tile, place);
            ROLLED for (u32 i = first + lane(); target.row && i < end; i += WARP) {
                target.keep(tile.p, i, 0);
            }
        }
    }
    return tile.matrix[0] >= SKIPPED;
}

/* This block's share of `count` steps of `length` values. */
DEVICE uint2 own_steps(const Tile &tile, u32 count, u32 length) {
    u32 each = UNIT_LENGTH / length;
    return {min(tile.units.x * each, count), min(tile.units.y * each, count)};
}
