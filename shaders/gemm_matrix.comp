/* Matmul of any weights that fit f16 on cooperative matrices. Codes are exact as f16, and their
 * scales meet the f32 sums, so no weight is rounded and nothing overflows. */
#version 460
#include "common.glsl"
#include "matrix_tile.glsl"

const uint RUN = SCALES_BY_16(FORMAT) ? 16 : 32; /* values with one scale */
const uint RUNS = 32 * STEP_GROUPS / RUN;
/* A piece of the weights is a group, or for floats a quad. */
const uint ROW_PIECES = IS_QUANTIZED(FORMAT) ? STEP_GROUPS : STEP_QUADS;
const uint OWN_PIECES = (TILE_ROWS * ROW_PIECES + THREADS - 1) / THREADS;

shared float scales[RUNS * TILE_ROWS], offsets[RUNS * TILE_ROWS], column_sums[RUNS * TILE_COLUMNS];

row own_rows[OWN_PIECES];
group fetched_groups[OWN_PIECES];
uvec4 fetched_rows[OWN_PIECES];

void find_own_rows() {
    [[unroll]] for (uint i = 0; i < OWN_PIECES; i++) {
        own_rows[i] = weight_row((i * THREADS + THREAD) / ROW_PIECES % TILE_ROWS);
    }
}

void fetch_weights(uint first_group) {
    [[unroll]] for (uint i = 0; i < OWN_PIECES; i++) {
        uint piece = THREAD % ROW_PIECES;
        if (IS_QUANTIZED(FORMAT)) {
            fetched_groups[i] = decode_group(FORMAT, own_rows[i], min(first_group + piece, groups - 1));
        } else if (type_in(FORMAT) == F16 && IS_WIDE(FORMAT)) {
            fetched_rows[i] = uvec4(0);
            if (8 * (4 * first_group + piece) < weights.shape.x) {
                fetched_rows[i] = quads_at(own_rows[i].bodies).at[4 * first_group + piece];
            }
        } else {
            mat2x4 eight = load_eight(FORMAT, weights, own_rows[i], 4 * first_group + piece);
            fetched_rows[i] = to_halves(eight[0], eight[1]);
        }
    }
}

/* Four codes less their zero, as f16. */
uvec2 to_steps(uint codes, int zero) {
    bool is_signed = zero == 0 && !HAS_OFFSETS(FORMAT);
    codes ^= is_signed ? 128 * EACH_BYTE : 0;
    f16vec2 base = f16vec2(1024 + (is_signed ? 128 : zero));
    return uvec2(packFloat2x16(raised_codes(codes, 0) - base), packFloat2x16(raised_codes(codes, 2) - base));
}

void stage_group(uint place, uint piece, group w) {
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uvec4 words = i < 2 ? w.low : w.high;
        staged[place * LINE + 4 * piece + i] = uvec4(to_steps(words[i % 2 * 2], w.zero), to_steps(words[i % 2 * 2 + 1], w.zero));
    }
    [[unroll]] for (uint run = 0; run < 32 / RUN; run++) {
        scales[(32 / RUN * piece + run) * TILE_ROWS + place] = w.scale[run];
        if (HAS_OFFSETS(FORMAT)) {
            offsets[(32 / RUN * piece + run) * TILE_ROWS + place] = w.offset[run];
        }
    }
}

void stage_weights(uint first_group) {
    [[unroll]] for (uint i = 0; i < OWN_PIECES; i++) {
        uint place = (i * THREADS + THREAD) / ROW_PIECES, piece = THREAD % ROW_PIECES;
        if (place < TILE_ROWS && IS_QUANTIZED(FORMAT)) {
            stage_group(place, piece, fetched_groups[i]);
        } else if (place < TILE_ROWS) {
            staged[place * LINE + piece] = fetched_rows[i];
        }
    }
}

void stage_sums(uint place, uint group_number, vec2 halves) {
    [[unroll]] for (uint run = 0; run < 32 / RUN; run++) {
        column_sums[(32 / RUN * (group_number % STEP_GROUPS) + run) * TILE_COLUMNS + place] = RUN == 16 ? halves[run] : halves.x + halves.y;
    }
}

/* A stride of 0 spreads the rows' scales, or the columns' sums, over a matrix. */
void add_run(uint run) {
    row_matrix a[DOWN][RUN / K];
    sum_matrix scale[DOWN], offset[DOWN];
    [[unroll]] for (uint down = 0; down < DOWN; down++) {
        [[unroll]] for (uint i = 0; i < RUN / K; i++) {
            coopMatLoad(a[down][i], staged, first_own_row(down) * LINE + (run * RUN + i * K) / 8, LINE, BY_ROWS);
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
            coopMatLoad(b[i], staged, (TILE_ROWS + first_own_column(across)) * LINE + (run * RUN + i * K) / 8, LINE, BY_COLUMNS);
        }
        if (HAS_OFFSETS(FORMAT)) {
            coopMatLoad(column_sum, column_sums, run * TILE_COLUMNS + first_own_column(across), 0, BY_ROWS);
        }
        [[unroll]] for (uint down = 0; down < DOWN; down++) {
            sum_matrix product = sum_matrix(0); /* matrix units may round a running sum toward zero */
            [[unroll]] for (uint i = 0; i < RUN / K; i++) {
                product = coopMatMulAdd(a[down][i], b[i], product);
            }
            if (IS_QUANTIZED(FORMAT)) {
                product = sums[down][across] + product * scale[down];
            } else {
                product = sums[down][across] + product;
            }
            if (HAS_OFFSETS(FORMAT)) {
                product = product + offset[down] * column_sum;
            }
            sums[down][across] = product;
        }
    }
}

void multiply_step(uint first_group) {
    [[unroll]] for (uint run = 0; run < RUNS; run++) {
        add_run(run);
    }
}

void main() {
    multiply_tile(STEP_GROUPS);
}
