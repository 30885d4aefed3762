/* Matmul of q4_K and q5_K weights on cooperative matrices. A code times its group's factor is exact
 * as f16, so only a whole block's sums meet a scale in f32. Its minimums are one more product, by
 * the means of the columns' groups. */
#version 460
#include "common.glsl"
#include "matrix_tile.glsl"

const uint OWN_GROUPS = (TILE_ROWS * STEP_GROUPS + THREADS - 1) / THREADS;

/* Of the block in hand, by row and then by column. Each group has its minimum twice, or its mean in
 * two terms. */
shared uint minimums[8 * (TILE_ROWS + TILE_COLUMNS)];
shared float units[2 * TILE_ROWS]; /* those of the codes, and then those of the minimums */

row own_rows[OWN_GROUPS];
uvec4 headers[OWN_GROUPS], nibbles[OWN_GROUPS][2], fifths[OWN_GROUPS][2];
sum_matrix products[DOWN][ACROSS];

void find_own_rows() {
    [[unroll]] for (uint i = 0; i < OWN_GROUPS; i++) {
        own_rows[i] = weight_row((i * THREADS + THREAD) / STEP_GROUPS % TILE_ROWS);
    }
}

/* It only loads, so that the products hide the wait. */
void fetch_weights(uint first_group) {
    bool has_fifths = type_in(FORMAT) == Q5_K;
    uint number = first_group % 8 + THREAD % STEP_GROUPS;
    [[unroll]] for (uint i = 0; i < OWN_GROUPS; i++) {
        block b = block_of(FORMAT, own_rows[i], first_group / 8);
        headers[i] = body_quad(b, 0);
        [[unroll]] for (uint side = 0; side < 2; side++) {
            nibbles[i][side] = body_quad(b, (has_fifths ? q5_K_low : q4_K_codes) + number / 2 * 32 + 16 * side);
            fifths[i][side] = has_fifths ? body_quad(b, q5_K_high + 16 * side) : uvec4(0);
        }
    }
}

/* In two exact steps, which a driver must neither reorder nor join. */
uvec2 times_factor(uint codes, f16vec2 factor) {
    precise f16vec2 first = (raised_codes(codes, 0) - float16_t(1024)) * factor, second = (raised_codes(codes, 2) - float16_t(1024)) * factor;
    return uvec2(packFloat2x16(first), packFloat2x16(second));
}

void stage_weights(uint first_group) {
    uint piece = THREAD % STEP_GROUPS, number = first_group % 8 + piece;
    [[unroll]] for (uint i = 0; i < OWN_GROUPS; i++) {
        uint place = (i * THREADS + THREAD) / STEP_GROUPS;
        if (place < TILE_ROWS) {
            f16vec2 factors = f16vec2(k_factors(headers[i], number));
            [[unroll]] for (uint side = 0; side < 2; side++) {
                uvec4 codes = fields(nibbles[i][side], number % 2 * 4, 4) | fields(fifths[i][side], number, 1) << 4;
                staged[place * LINE + 4 * piece + 2 * side] = uvec4(times_factor(codes.x, factors.xx), times_factor(codes.y, factors.xx));
                staged[place * LINE + 4 * piece + 2 * side + 1] = uvec4(times_factor(codes.z, factors.xx), times_factor(codes.w, factors.xx));
            }
            minimums[8 * place + number] = packFloat2x16(factors.yy);
            if (number == 0) {
                vec2 own = k_units(headers[i]);
                units[place] = own.x;
                units[TILE_ROWS + place] = -32 * own.y;
            }
        }
    }
}

void stage_sums(uint place, uint group_number, vec2 halves) {
    float mean = (halves.x + halves.y) / 32, high = uintBitsToFloat(floatBitsToUint(mean) & ~0x1fff);
    minimums[8 * (TILE_ROWS + place) + group_number % 8] = packHalf2x16(vec2(high, mean - high));
}

void clear_products() {
    [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) {
        products[i / ACROSS][i % ACROSS] = sum_matrix(0);
    }
}

/* Of `length` elements in each line of an array, which has the rows and then the columns. An element
 * holds `each` values. */
#define ADD_PRODUCTS(array, line, length, each)                                                               \
    [[unroll]] for (uint done = 0; done < (length); done += K / (each)) {                                     \
        row_matrix a[DOWN];                                                                                   \
        [[unroll]] for (uint down = 0; down < DOWN; down++) {                                                 \
            coopMatLoad(a[down], array, first_own_row(down) * (line) + done, line, BY_ROWS);                  \
        }                                                                                                     \
        [[unroll]] for (uint across = 0; across < ACROSS; across++) {                                         \
            column_matrix b;                                                                                  \
            coopMatLoad(b, array, (TILE_ROWS + first_own_column(across)) * (line) + done, line, BY_COLUMNS);  \
            [[unroll]] for (uint down = 0; down < DOWN; down++) {                                             \
                products[down][across] = coopMatMulAdd(a[down], b, products[down][across]);                   \
            }                                                                                                 \
        }                                                                                                     \
    }

/* A stride of 0 spreads the rows' units over a matrix. */
void settle_products(uint first_unit) {
    [[unroll]] for (uint down = 0; down < DOWN; down++) {
        sum_matrix unit;
        coopMatLoad(unit, units, first_unit + first_own_row(down), 0, BY_COLUMNS);
        [[unroll]] for (uint across = 0; across < ACROSS; across++) {
            sums[down][across] = sums[down][across] + products[down][across] * unit;
        }
    }
    clear_products();
}

void multiply_step(uint first_group) {
    ADD_PRODUCTS(staged, LINE, STEP_QUADS, 8)
    if ((first_group + STEP_GROUPS) % 8 == 0) {
        settle_products(0);
        ADD_PRODUCTS(minimums, 8, 8, 2)
        settle_products(TILE_ROWS);
    }
}

void main() {
    clear_products();
    multiply_tile(8);
}
