/* Matmul of many f16 columns on cooperative matrices, whose shape is the device's. Codes are exact
 * as f16, and their scales meet the f32 sums, so no weight is rounded and nothing overflows. The
 * subgroups lie along the tile's rows, and each has all its columns. */
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#include "common.glsl"
#include "products.glsl"

layout(constant_id = 4) const uint M = 16;
layout(constant_id = 5) const uint N = 16;
layout(constant_id = 6) const uint K = 16; /* it divides 16 */
layout(constant_id = 7) const uint SUBGROUPS = 4;

const uint DOWN = TILE_ROWS / SUBGROUPS / M, ACROSS = TILE_COLUMNS / N;
const uint RUN = SCALES_BY_16(FORMAT) ? 16 : 32; /* values with one scale */
const uint LINE = 40;                            /* 32 values, padded against bank conflicts */

#define row_matrix coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define column_matrix coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define sum_matrix coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

shared f16vec4 staged_rows[TILE_ROWS * LINE / 4], staged_columns[TILE_COLUMNS * LINE / 4];
shared float scales[2 * TILE_ROWS], offsets[2 * TILE_ROWS], column_sums[2 * TILE_COLUMNS];
shared float finished[SUBGROUPS * M * N];
shared uint64_t column_addresses[TILE_COLUMNS];

void stage_row(uint place, uint g) {
    vec4 values[8];
    if (IS_QUANTIZED(FORMAT)) {
        group w = decode_group(FORMAT, weight_row(place), g);
        [[unroll]] for (uint i = 0; i < 8; i++) {
            values[i] = steps_in(w, i);
        }
        [[unroll]] for (uint run = 0; run < 32 / RUN; run++) {
            scales[run * TILE_ROWS + place] = w.scale[run];
            offsets[run * TILE_ROWS + place] = w.offset[run];
        }
    } else {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            mat2x4 eight = load_eight(FORMAT, weights, weight_row(place), 4 * g + i);
            values[2 * i] = eight[0];
            values[2 * i + 1] = eight[1];
        }
    }
    [[unroll]] for (uint i = 0; i < 8; i++) {
        staged_rows[place * (LINE / 4) + i] = f16vec4(values[i]);
    }
}

/* A quarter of a column's group. */
void stage_column(uint place, uint quarter, uint g) {
    uvec4 bits = quads_at(column_addresses[place]).at[4 * g + quarter];
    uint to = place * (LINE / 4) + 2 * quarter;
    staged_columns[to] = f16vec4(unpackFloat2x16(bits.x), unpackFloat2x16(bits.y));
    staged_columns[to + 1] = f16vec4(unpackFloat2x16(bits.z), unpackFloat2x16(bits.w));
    if (HAS_OFFSETS(FORMAT) && quarter < 32 / RUN) {
        vec2 halves = uintBitsToFloat(group_notes(column_addresses[place], AS_F16, groups).at[g]);
        column_sums[quarter * TILE_COLUMNS + place] = RUN == 16 ? halves[quarter] : halves.x + halves.y;
    }
}

sum_matrix sums[DOWN][ACROSS];

uint first_own_row(uint down) {
    return (gl_SubgroupID * DOWN + down) * M;
}

/* A stride of 0 spreads the rows' scales, or the columns' sums, over a matrix. */
void add_run(uint run) {
    row_matrix a[DOWN][RUN / K];
    sum_matrix scale[DOWN], offset[DOWN];
    [[unroll]] for (uint down = 0; down < DOWN; down++) {
        [[unroll]] for (uint i = 0; i < RUN / K; i++) {
            coopMatLoad(a[down][i], staged_rows, (first_own_row(down) * LINE + run * RUN + i * K) / 4, LINE / 4, BY_ROWS);
        }
        if (IS_QUANTIZED(FORMAT)) {
            coopMatLoad(scale[down], scales, run * TILE_ROWS + first_own_row(down), 0, BY_COLUMNS);
        }
        if (HAS_OFFSETS(FORMAT)) {
            coopMatLoad(offset[down], offsets, run * TILE_ROWS + first_own_row(down), 0, BY_COLUMNS);
        }
    }
    [[unroll]] for (uint across = 0; across < ACROSS; across++) {
        column_matrix b[RUN / K];
        sum_matrix column_sum;
        [[unroll]] for (uint i = 0; i < RUN / K; i++) {
            coopMatLoad(b[i], staged_columns, (across * N * LINE + run * RUN + i * K) / 4, LINE / 4, BY_COLUMNS);
        }
        if (HAS_OFFSETS(FORMAT)) {
            coopMatLoad(column_sum, column_sums, run * TILE_COLUMNS + across * N, 0, BY_ROWS);
        }
        [[unroll]] for (uint down = 0; down < DOWN; down++) {
            sum_matrix product = sums[down][across];
            if (IS_QUANTIZED(FORMAT)) {
                product = sum_matrix(0);
            }
            [[unroll]] for (uint i = 0; i < RUN / K; i++) {
                product = coopMatMulAdd(a[down][i], b[i], product);
            }
            if (IS_QUANTIZED(FORMAT)) {
                product = sums[down][across] + product * scale[down];
            }
            if (HAS_OFFSETS(FORMAT)) {
                product = product + offset[down] * column_sum;
            }
            sums[down][across] = product;
        }
    }
}

/* One matrix from every subgroup. */
void store_finished(uint down, uint across) {
    for (uint i = THREAD; i < SUBGROUPS * M * N; i += THREADS) {
        uint column = across * N + i / M % N;
        float power = uintBitsToFloat(group_notes(column_addresses[column], AS_F16, groups).at[groups].x);
        store_product(target_of(column), (i / (M * N) * DOWN + down) * M + i % M, finished[i] * power);
    }
}

void main() {
    if (!find_tile()) {
        return;
    }
    for (uint place = THREAD; place < TILE_COLUMNS; place += THREADS) {
        column_addresses[place] = column_address(place);
    }
    [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) {
        sums[i / ACROSS][i % ACROSS] = sum_matrix(0);
    }
    for (uint g = 0; g < groups; g++) {
        barrier();
        for (uint place = THREAD; place < TILE_ROWS; place += THREADS) {
            stage_row(place, g);
        }
        for (uint i = THREAD; i < 4 * TILE_COLUMNS; i += THREADS) {
            stage_column(i / 4, i % 4, g);
        }
        barrier();
        [[dont_unroll]] for (uint run = 0; run < 32 / RUN; run++) {
            add_run(run);
        }
    }
    [[dont_unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) {
        barrier();
        [[unroll]] for (uint j = 0; j < DOWN * ACROSS; j++) { /* a constant index keeps registers */
            if (j == i) {
                coopMatStore(sums[j / ACROSS][j % ACROSS], finished, gl_SubgroupID * M * N, M, BY_COLUMNS);
            }
        }
        barrier();
        store_finished(i / ACROSS, i % ACROSS);
    }
}
