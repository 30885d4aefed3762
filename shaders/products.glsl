/* What the matmul kernels share: which tile of the result a workgroup has, and where its operands
 * are. A tile that overhangs reads the last row or its first column again, and does not store. */
#include "columns.glsl"
#include "failure.glsl"
#include "floats.glsl"
#include "formats/all.glsl"

layout(constant_id = 1) const uint FORMAT = 0;
layout(constant_id = 2) const uint TILE_ROWS = 1;
layout(constant_id = 3) const uint TILE_COLUMNS = 1;

PARAMETERS {
    operand result, weights, columns;
    operand routes; /* the ids, or route.comp's table */
    operand addend; /* it repeats, as in ADD */
    SCALARS uint routing;
    uint column_tiles;
    bool skips;
    uint parts, part_bytes; /* of each dot product; their results lie so far apart */
};

uint groups, first_row, column_tile, part;
uvec2 batch, matrix;

row weight_row(uint place) {
    return row_of(FORMAT, weights, uvec3(min(first_row + place, weights.shape.y - 1), matrix));
}

/* Which row of the result a column of the tile makes, counted through all of them, or NONE. */
uint result_row(uint place) {
    if (routing == BY_ROUTES) {
        return words_at(routes.address).at[column_tile * routes.shape.x + 1 + place];
    }
    uint column = column_tile * TILE_COLUMNS + place;
    if (routing == BY_IDS) {
        return column;
    }
    return column < result.shape.y ? column + result.shape.y * (batch.x + result.shape.z * batch.y) : NONE;
}

uint64_t column_address(uint place) {
    uint number = result_row(place);
    number = number == NONE ? result_row(0) : number;
    number /= result.shape.y / columns.shape.y; /* a token's experts may share a column */
    return advance(columns.address, number * columns.strides.y);
}

/* Where a column of the tile goes. */
struct target {
    uint64_t row, addend_row;
    bool exists;
};

target target_of(uint place) {
    uint number = result_row(place);
    uvec4 at = index_of(number, uvec4(1, result.shape.yzw));
    return target(advance(address_of(result, at), part * part_bytes), address_of(addend, at % max(addend.shape, 1)), number != NONE);
}

void store_product(target to, uint row_place, float value) {
    uint i = first_row + row_place;
    if (to.exists && i < result.shape.x) {
        if (is_present(addend)) {
            value += uintBitsToFloat(words_at(advance(to.addend_row, i * addend.strides.x)).at[0]);
        }
        store_float(result.type, advance(to.row, i * result.strides.x), value);
    }
}

/* False, for the whole workgroup, if it has nothing to multiply. If that is because its columns
 * are skipped, it has written their zeros. Neighbours share their weights. */
bool find_tile() {
    uvec4 at = index_of(WORKGROUP / parts, uvec4(column_tiles, pieces(result.shape.x, TILE_ROWS), result.shape.zw));
    groups = pieces(weights.shape.x, 32);
    part = WORKGROUP % parts;
    column_tile = at.x;
    first_row = at.y * TILE_ROWS;
    batch = at.zw;
    if (routing == BATCHED) {
        matrix = batch / (result.shape.zw / weights.shape.zw);
    } else if (routing == BY_IDS) {
        matrix = uvec2(load_index(routes, index_of(column_tile, routes.shape), weights.shape.z, skips), 0);
    } else {
        matrix = uvec2(words_at(routes.address).at[column_tile * routes.shape.x], 0);
    }
    if (matrix.x == SKIPPED) {
        [[dont_unroll]] for (uint i = THREAD; i < TILE_ROWS * TILE_COLUMNS; i += THREADS) {
            store_product(target_of(i / TILE_ROWS), i % TILE_ROWS, 0);
        }
    }
    return matrix.x < SKIPPED;
}

#ifdef INTEGER_DOT
int dot_sixteen(uvec4 a, uvec4 b) {
    return dotPacked4x8EXT(int(a.x), int(b.x)) + dotPacked4x8EXT(int(a.y), int(b.y)) +
           dotPacked4x8EXT(int(a.z), int(b.z)) + dotPacked4x8EXT(int(a.w), int(b.w));
}

/* A group of a column in the form AS_BYTES. */
struct byte_group {
    uvec4 low, high;
    uvec2 notes;
};

byte_group load_byte_group(uint64_t column, uint g) {
    return byte_group(quads_at(column).at[2 * g], quads_at(column).at[2 * g + 1], group_notes(column, AS_BYTES, groups).at[g]);
}

float add_group_product(float sum, group w, byte_group x) {
    ivec2 sums = ivec2(x.notes.y << 16, x.notes.y) >> 16;
    ivec2 dots = ivec2(dot_sixteen(w.low, x.low), dot_sixteen(w.high, x.high)) - w.zero * sums;
    float product = SCALES_BY_16(FORMAT) ? dot(w.scale, vec2(dots)) : w.scale.x * (dots.x + dots.y);
    if (HAS_OFFSETS(FORMAT)) {
        product += SCALES_BY_16(FORMAT) ? dot(w.offset, vec2(sums)) : w.offset.x * (sums.x + sums.y);
    }
    return sum + product * uintBitsToFloat(x.notes.x);
}
#endif
