/* Matmul of a few columns. The threads of a workgroup lie along its rows, which they read once. */
#include "products.glsl"

const uint SUMS = TILE_ROWS * TILE_COLUMNS;

row rows[TILE_ROWS];
uint64_t own_columns[TILE_COLUMNS];
float sums[TILE_COLUMNS][TILE_ROWS];

shared float subgroup_sums[THREADS * SUMS];

vec4 column_quad(uint c, uint index) {
    return uintBitsToFloat(quads_at(own_columns[c]).at[index]);
}

void add_floats(uint index) {
    [[unroll]] for (uint r = 0; r < TILE_ROWS; r++) {
        mat2x4 w = load_eight(FORMAT, weights, rows[r], index);
        [[unroll]] for (uint c = 0; c < TILE_COLUMNS; c++) {
            sums[c][r] = add_products(add_products(sums[c][r], w[0], column_quad(c, 2 * index)), w[1], column_quad(c, 2 * index + 1));
        }
    }
}

void add_group(uint g, uint term) {
    group w[TILE_ROWS];
    [[unroll]] for (uint r = 0; r < TILE_ROWS; r++) {
        w[r] = decode_group(FORMAT, rows[r], g);
    }
    [[unroll]] for (uint c = 0; c < TILE_COLUMNS; c++) {
#ifdef INTEGER_DOT
        byte_group x = load_byte_group(column_term(own_columns[c], groups, term), g);
        [[unroll]] for (uint r = 0; r < TILE_ROWS; r++) {
            sums[c][r] = add_group_product(sums[c][r], w[r], x);
        }
#else
        [[unroll]] for (uint quad = 0; quad < 8; quad++) {
            vec4 x = column_quad(c, 8 * g + quad);
            [[unroll]] for (uint r = 0; r < TILE_ROWS; r++) {
                sums[c][r] = add_products(sums[c][r], values_in(w[r], quad), x);
            }
        }
#endif
    }
}

void main() {
    if (!find_tile()) {
        return;
    }
    [[unroll]] for (uint r = 0; r < TILE_ROWS; r++) {
        rows[r] = weight_row(r);
    }
    [[unroll]] for (uint c = 0; c < TILE_COLUMNS; c++) {
        own_columns[c] = column_address(c);
        [[unroll]] for (uint r = 0; r < TILE_ROWS; r++) {
            sums[c][r] = 0;
        }
    }
    uint outliers = 0;
#ifdef INTEGER_DOT
    [[unroll]] for (uint c = 0; c < TILE_COLUMNS; c++) {
        outliers |= column_outliers(own_columns[c], groups).at[0];
    }
#endif
    uint terms = 1 + (outliers >> THREAD % 32 & 1); /* a thread's groups are those of one bit */
    [[dont_unroll]] for (uint term = 0; term < terms; term++) {
        for (uint i = THREAD; i < (IS_QUANTIZED(FORMAT) ? groups : 4 * groups); i += THREADS) {
            if (IS_QUANTIZED(FORMAT)) {
                add_group(i, term);
            } else {
                add_floats(i);
            }
        }
    }
    barrier(); /* threads leave those loops apart, and a driver need not join them for a sum */
    [[unroll]] for (uint i = 0; i < SUMS; i++) {
        float sum = subgroupAdd(sums[i / TILE_ROWS][i % TILE_ROWS]);
        if (subgroupElect()) {
            subgroup_sums[gl_SubgroupID * SUMS + i] = sum;
        }
    }
    barrier();
    if (THREAD < SUMS) {
        float sum = 0;
        for (uint i = 0; i < gl_NumSubgroups; i++) {
            sum += subgroup_sums[i * SUMS + THREAD];
        }
        store_product(target_of(THREAD / TILE_ROWS), THREAD % TILE_ROWS, sum);
    }
}
