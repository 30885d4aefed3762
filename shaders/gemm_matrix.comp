/* Matmul of many f16 columns on cooperative matrices. Codes are exact as f16, and their scales meet
 * the f32 sums, so no weight is rounded and nothing overflows. The next step's weights and columns
 * come to registers while one step is multiplied from shared memory. */
#version 460
#include "common.glsl"
#include "matrices.glsl"
#include "products.glsl"

layout(constant_id = 4) const uint BANDS = 1;       /* subgroups along the columns; four lie along the rows */
layout(constant_id = 5) const uint STEP_GROUPS = 1; /* of 32 values */

const uint DOWN = TILE_ROWS / 4 / M, ACROSS = TILE_COLUMNS / BANDS / N;
const uint RUN = SCALES_BY_16(FORMAT) ? 16 : 32; /* values with one scale */
const uint RUNS = 32 * STEP_GROUPS / RUN;
const uint STEP_QUADS = 4 * STEP_GROUPS, LINE = STEP_QUADS + 1; /* padded against bank conflicts */
/* A piece of the weights is a group, or for floats a quad. */
const uint ROW_PIECES = IS_QUANTIZED(FORMAT) ? STEP_GROUPS : STEP_QUADS;
const uint OWN_PIECES = (TILE_ROWS * ROW_PIECES + THREADS - 1) / THREADS;
const uint OWN_QUADS = (TILE_COLUMNS * STEP_QUADS + THREADS - 1) / THREADS;
const uint FINISHED_QUADS = 4 * BANDS * M * N / 4, STAGED_QUADS = (TILE_ROWS + TILE_COLUMNS) * LINE;

/* The rows and then the columns; at the end, a matrix of sums from each subgroup. */
shared uvec4 staged[STAGED_QUADS > FINISHED_QUADS ? STAGED_QUADS : FINISHED_QUADS];
shared float scales[RUNS * TILE_ROWS], offsets[RUNS * TILE_ROWS], column_sums[RUNS * TILE_COLUMNS];
shared uint64_t target_rows[TILE_COLUMNS], addend_rows[TILE_COLUMNS]; /* the first is 0 for none */
shared float powers[TILE_COLUMNS];

row own_rows[OWN_PIECES];
uint64_t own_columns[OWN_QUADS];
group fetched_groups[OWN_PIECES];
uvec4 fetched_rows[OWN_PIECES], fetched_columns[OWN_QUADS];
vec2 fetched_sums[OWN_QUADS];
sum_matrix sums[DOWN][ACROSS];

/* Past the row's end, the last group meets zeros. */
void fetch(uint first_group) {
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
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
        uint quad = 4 * first_group + THREAD % STEP_QUADS;
        fetched_columns[i] = uvec4(0);
        fetched_sums[i] = vec2(0);
        if (quad / 4 < groups) {
            fetched_columns[i] = quads_at(own_columns[i]).at[quad];
            if (HAS_OFFSETS(FORMAT) && quad % 4 == 0) {
                fetched_sums[i] = uintBitsToFloat(group_notes(own_columns[i], AS_F16, groups).at[quad / 4]);
            }
        }
    }
}

/* Four codes less their zero, as f16. A byte goes into the fraction of 1,024. */
uvec2 to_steps(uint codes, int zero) {
    bool is_signed = zero == 0 && !HAS_OFFSETS(FORMAT);
    codes ^= is_signed ? 128 * EACH_BYTE : 0;
    uvec2 spread = uvec2(codes & 255 | codes << 8 & 0xff0000, codes >> 16 & 255 | codes >> 8 & 0xff0000) | 0x64006400;
    f16vec2 base = f16vec2(1024 + (is_signed ? 128 : zero));
    return uvec2(packFloat2x16(unpackFloat2x16(spread.x) - base), packFloat2x16(unpackFloat2x16(spread.y) - base));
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

void stage() {
    [[unroll]] for (uint i = 0; i < OWN_PIECES; i++) {
        uint place = (i * THREADS + THREAD) / ROW_PIECES, piece = THREAD % ROW_PIECES;
        if (place < TILE_ROWS && IS_QUANTIZED(FORMAT)) {
            stage_group(place, piece, fetched_groups[i]);
        } else if (place < TILE_ROWS) {
            staged[place * LINE + piece] = fetched_rows[i];
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
        uint place = (i * THREADS + THREAD) / STEP_QUADS, quad = THREAD % STEP_QUADS;
        if (place < TILE_COLUMNS) {
            staged[(TILE_ROWS + place) * LINE + quad] = fetched_columns[i];
            [[unroll]] for (uint run = 0; run < 32 / RUN; run++) {
                if (HAS_OFFSETS(FORMAT) && quad % 4 == 0) {
                    column_sums[(32 / RUN * (quad / 4) + run) * TILE_COLUMNS + place] = RUN == 16 ? fetched_sums[i][run] : fetched_sums[i].x + fetched_sums[i].y;
                }
            }
        }
    }
}

uint first_own_row(uint down) {
    return (gl_SubgroupID % 4 * DOWN + down) * M;
}

uint first_own_column(uint across) {
    return (gl_SubgroupID / 4 * ACROSS + across) * N;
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

/* The subgroup's matrix in shared memory. A thread takes four rows of a column at a time. */
void store_finished(uint down, uint across) {
    bool is_dense = result.type == F32 && result.strides.x == 4 && (!is_present(addend) || addend.strides.x == 4);
    for (uint i = gl_SubgroupInvocationID; i < M * N / 4; i += THREADS / (4 * BANDS)) {
        uint column = first_own_column(across) + i / (M / 4), place = first_own_row(down) + i % (M / 4) * 4;
        vec4 values = uintBitsToFloat(staged[gl_SubgroupID * (M * N / 4) + i]) * powers[column];
        target to = target(target_rows[column], addend_rows[column], target_rows[column] != 0);
        uint first = first_row + place;
        if (to.exists && is_dense && first + 4 <= result.shape.x && uint(to.row | to.addend_row) % 16 == 0) {
            if (is_present(addend)) {
                values += uintBitsToFloat(quads_at(to.addend_row).at[first / 4]);
            }
            quads_at(to.row).at[first / 4] = floatBitsToUint(values);
        } else {
            [[dont_unroll]] for (uint r = 0; r < 4; r++) {
                store_product(to, place + r, values[r]);
            }
        }
    }
}

void main() {
    if (!find_tile()) {
        return;
    }
    [[unroll]] for (uint i = 0; i < OWN_PIECES; i++) {
        own_rows[i] = weight_row((i * THREADS + THREAD) / ROW_PIECES % TILE_ROWS);
    }
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
        own_columns[i] = column_address((i * THREADS + THREAD) / STEP_QUADS % TILE_COLUMNS);
    }
    uint share = pieces(pieces(groups, STEP_GROUPS), parts) * STEP_GROUPS, end = min(share * (part + 1), groups);
    if (share * part < end) {
        fetch(share * part);
    }
    for (uint place = THREAD; place < TILE_COLUMNS; place += THREADS) {
        target to = target_of(place);
        target_rows[place] = to.exists ? to.row : 0;
        addend_rows[place] = to.addend_row;
        powers[place] = uintBitsToFloat(group_notes(column_address(place), AS_F16, groups).at[groups].x);
    }
    [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) {
        sums[i / ACROSS][i % ACROSS] = sum_matrix(0);
    }
    bool has_columns = result_row(first_own_column(0)) != NONE;
    for (uint g = share * part; g < end; g += STEP_GROUPS) {
        barrier();
        stage();
        barrier();
        fetch(min(g + STEP_GROUPS, end - 1));
        if (has_columns) {
            [[unroll]] for (uint run = 0; run < RUNS; run++) {
                add_run(run);
            }
        }
    }
    barrier();
    [[dont_unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) {
        subgroupBarrier();
        [[unroll]] for (uint j = 0; j < DOWN * ACROSS; j++) { /* a constant index keeps registers */
            if (j == i) {
                coopMatStore(sums[j / ACROSS][j % ACROSS], staged, gl_SubgroupID * (M * N / 4), M / 4, BY_COLUMNS);
            }
        }
        subgroupBarrier();
        store_finished(i / ACROSS, i % ACROSS);
    }
}
