/* matrix2.glsl for a driver that has neither a workgroup's matrices nor tensor addressing. A workgroup
 * is one subgroup, and moves each element by itself. */
#version 460
#define SCOPE gl_ScopeSubgroup
#include "matrix2.glsl"

float16_t weight_element(const in uint place, const in uint step, const in float16_t unused, const in uint depth) {
    uint number = first_row + place, i = depth + step, block_place[2] = {number, i / 256}, within[2] = {0, i % 256};
    uint64_t start = advance(weights_start, number * weights.strides.y);
    if (number >= weights.shape.y || i >= weights.shape.x) {
        return float16_t(0);
    }
    if (type_in(FORMAT) == Q4_K) {
        return decode_q4_K_value(q4_K_at(advance(start, i / 256 * q4_K_bytes)), block_place, within);
    }
    if (type_in(FORMAT) == Q5_K) {
        return decode_q5_K_value(q5_K_at(advance(start, i / 256 * q5_K_bytes)), block_place, within);
    }
    return f16_at16(start).at[i];
}

float16_t column_element(const in uint step, const in uint place, const in float16_t unused, const in uint depth) {
    if (first_column + place >= result.shape.y || depth + step >= 32 * groups) {
        return float16_t(0);
    }
    return f16_at16(advance(columns_start, (first_column + place) * columns.strides.y)).at[depth + step];
}

float stored_element(const in uint place, const in uint column, const in float sum) {
    if (first_row + place < result.shape.x && first_column + column < result.shape.y) {
        words_at(advance(result_start, (first_column + column) * result.strides.y)).at[first_row + place] = floatBitsToUint(sum);
    }
    return sum;
}

row_matrix(DEPTH) load_weights(uint depth) {
    row_matrix(DEPTH) a = row_matrix(DEPTH)(0);
    coopMatPerElementNV(a, a, weight_element, depth);
    return a;
}

column_matrix(DEPTH) load_columns(uint depth) {
    column_matrix(DEPTH) b = column_matrix(DEPTH)(0);
    coopMatPerElementNV(b, b, column_element, depth);
    return b;
}

void store_sums(sum_matrix sums) {
    coopMatPerElementNV(sums, sums, stored_element);
}
