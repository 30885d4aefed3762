/* A tile of a matmul of many f16 columns on cooperative matrices, but for its weights and its
 * arithmetic. The next step comes to registers while one is multiplied from shared memory. */
#include "matrices.glsl"
#include "products.glsl"

layout(constant_id = 4) const uint BANDS = 1;       /* subgroups along the columns; four lie along the rows */
layout(constant_id = 5) const uint STEP_GROUPS = 1; /* of 32 values */

const uint DOWN = TILE_ROWS / 4 / M, ACROSS = TILE_COLUMNS / BANDS / N;
const uint STEP_QUADS = 4 * STEP_GROUPS, LINE = STEP_QUADS + 1; /* padded against bank conflicts */
const uint OWN_QUADS = (TILE_COLUMNS * STEP_QUADS + THREADS - 1) / THREADS;
const uint FINISHED_QUADS = 4 * BANDS * M * N / 4, STAGED_QUADS = (TILE_ROWS + TILE_COLUMNS) * LINE;

/* The rows and then the columns; at the end, a matrix of sums from each subgroup. */
shared uvec4 staged[STAGED_QUADS > FINISHED_QUADS ? STAGED_QUADS : FINISHED_QUADS];
shared uint64_t target_rows[TILE_COLUMNS], addend_rows[TILE_COLUMNS]; /* the first is 0 for none */
shared float powers[TILE_COLUMNS];

const uint OWN_SUMS = (TILE_COLUMNS * STEP_GROUPS + THREADS - 1) / THREADS;
uint64_t own_columns[OWN_QUADS], summed_columns[OWN_SUMS];
uvec4 fetched_columns[OWN_QUADS];
vec2 fetched_sums[OWN_SUMS];
sum_matrix sums[DOWN][ACROSS];

/* The includer defines these. The last has the sums of the halves of a column's group. */
void find_own_rows();
void fetch_weights(uint first_group);
void stage_weights(uint first_group);
void multiply_step(uint first_group);
void stage_sums(uint place, uint group_number, vec2 halves);

void fetch(uint first_group) {
    fetch_weights(first_group);
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
        fetched_columns[i] = constant_quads_at(own_columns[i]).at[min(4 * first_group + THREAD % STEP_QUADS, 4 * groups - 1)];
    }
    [[unroll]] for (uint i = 0; i < OWN_SUMS && HAS_OFFSETS(FORMAT); i++) {
        fetched_sums[i] = uintBitsToFloat(group_notes(summed_columns[i], AS_F16, groups).at[min(first_group + THREAD % STEP_GROUPS, groups - 1)]);
    }
}

/* Past the row's end, its last group meets zeros. */
void stage(uint first_group) {
    stage_weights(first_group);
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
        uint place = (i * THREADS + THREAD) / STEP_QUADS, quad = THREAD % STEP_QUADS;
        if (place < TILE_COLUMNS) {
            staged[(TILE_ROWS + place) * LINE + quad] = block_groups(FORMAT) > 1 || first_group + quad / 4 < groups ? fetched_columns[i] : uvec4(0);
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_SUMS && HAS_OFFSETS(FORMAT); i++) {
        uint place = (i * THREADS + THREAD) / STEP_GROUPS, number = first_group + THREAD % STEP_GROUPS;
        if (place < TILE_COLUMNS) {
            stage_sums(place, number, number < groups ? fetched_sums[i] : vec2(0));
        }
    }
}

/* Two codes from byte `first`, as f16. A byte goes into the fraction of 1,024. */
f16vec2 raised_codes(uint codes, uint first) {
    return unpackFloat2x16(codes >> 8 * first & 255 | (first == 0 ? codes << 8 : codes >> 8) & 0xff0000 | 0x64006400);
}

uint first_own_row(uint down) {
    return (gl_SubgroupID % 4 * DOWN + down) * M;
}

uint first_own_column(uint across) {
    return (gl_SubgroupID / 4 * ACROSS + across) * N;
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

/* A part has a multiple of `part_groups`. */
void multiply_tile(uint part_groups) {
    if (!find_tile()) {
        return;
    }
    find_own_rows();
    [[unroll]] for (uint i = 0; i < OWN_SUMS && HAS_OFFSETS(FORMAT); i++) {
        summed_columns[i] = column_address((i * THREADS + THREAD) / STEP_GROUPS % TILE_COLUMNS);
    }
    [[unroll]] for (uint i = 0; i < OWN_QUADS; i++) {
        own_columns[i] = column_address((i * THREADS + THREAD) / STEP_QUADS % TILE_COLUMNS);
    }
    uint share = pieces(pieces(groups, part_groups), parts) * part_groups, end = min(share * (part + 1), groups);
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
        stage(g);
        barrier();
        fetch(g + STEP_GROUPS < end ? g + STEP_GROUPS : g);
        if (has_columns) {
            multiply_step(g);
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
