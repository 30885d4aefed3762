/* Matmul of f16, q4_K and q5_K weights on NV's second version of cooperative matrices, where a tile is
 * one matrix. A code times its group's factor is exact as f16, so no weight is rounded: each block's
 * sums meet its unit in f32, and its minimums are one more product, by the columns' group means.
 *
 * The includer defines SCOPE, and then the three functions that move a matrix. */
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
#include "common.glsl"
#include "products.glsl"

layout(constant_id = 4) const uint DEPTH = 64; /* of a product */

#define row_matrix(depth) coopmat<float16_t, SCOPE, TILE_ROWS, depth, gl_MatrixUseA>
#define column_matrix(depth) coopmat<float16_t, SCOPE, depth, TILE_COLUMNS, gl_MatrixUseB>
#define sum_matrix coopmat<float, SCOPE, TILE_ROWS, TILE_COLUMNS, gl_MatrixUseAccumulator>

layout(buffer_reference, buffer_reference_align = 16) buffer f16_at16 { float16_t at[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer q4_K_at { uint16_t at[q4_K_bytes / 2]; };
layout(buffer_reference, buffer_reference_align = 16) buffer q5_K_at { uint16_t at[q5_K_bytes / 2]; };

/* Of the block in hand. Each group has its minimum twice, and its mean in two terms. */
shared float16_t factors[8][TILE_ROWS];
shared uint minimums[8 * TILE_ROWS], means[8 * TILE_COLUMNS];
shared vec2 units[TILE_ROWS];

uint first_column;
uint64_t weights_start, columns_start, result_start; /* of this batch */

/* From value `depth` of each row or column on, with zeros outside the operand. */
row_matrix(DEPTH) load_weights(uint depth);
column_matrix(DEPTH) load_columns(uint depth);
void store_sums(sum_matrix sums);

uint field_of(uint pair, uint byte, uint shift, uint mask) {
    return pair >> byte % 2 * 8 + shift & mask;
}

/* Decode functions. A block's place is (row, block), and a value's within it (0, number). */
float16_t decode_q4_K_value(const in q4_K_at from, const in uint place[2], const in uint within[2]) {
    uint i = within[1], byte = q4_K_codes + i / 64 * 32 + i % 32;
    return float16_t(field_of(uint(from.at[byte / 2]), byte, i / 32 % 2 * 4, 15)) * factors[i / 32][place[0] % TILE_ROWS];
}

float16_t decode_q5_K_value(const in q5_K_at from, const in uint place[2], const in uint within[2]) {
    uint i = within[1], byte = q5_K_low + i / 64 * 32 + i % 32;
    uint fifth = field_of(uint(from.at[(q5_K_high + i % 32) / 2]), i, i / 32, 1);
    return float16_t(fifth << 4 | field_of(uint(from.at[byte / 2]), byte, i / 32 % 2 * 4, 15)) * factors[i / 32][place[0] % TILE_ROWS];
}

void stage_block(uint number) {
    barrier();
    for (uint i = THREAD; i < 8 * TILE_ROWS; i += THREADS) {
        uvec4 header = body_quad(block_of(FORMAT, weight_row(i / 8), number), 0);
        f16vec2 both = f16vec2(k_factors(header, i % 8));
        factors[i % 8][i / 8] = both.x;
        minimums[i] = packFloat2x16(both.yy);
        if (i % 8 == 0) {
            units[i / 8] = k_units(header) * vec2(1, -32);
        }
    }
    for (uint i = THREAD; i < 8 * TILE_COLUMNS; i += THREADS) {
        vec2 halves = uintBitsToFloat(group_notes(column_address(i / 8), AS_F16, groups).at[8 * number + i % 8]);
        float mean = (halves.x + halves.y) / 32;
        uint high = to_f16(mean);
        means[i] = high | to_f16(mean - from_f16(high)) << 16;
    }
    barrier();
}

float times_unit(const in uint place, const in uint column, const in float sum, const in uint which) {
    return sum * units[place][which];
}

float finished(const in uint place, const in uint column, const in float sum) {
    float value = sum * uintBitsToFloat(group_notes(column_address(column), AS_F16, groups).at[groups].x);
    target to = target_of(column);
    if (is_present(addend) && to.exists && first_row + place < result.shape.x) {
        value += load_float(F32, advance(to.addend_row, (first_row + place) * addend.strides.x));
    }
    return value;
}

void main() {
    find_tile();
    first_column = column_tile * TILE_COLUMNS;
    weights_start = address_of(weights, uvec4(0, 0, matrix));
    columns_start = address_of(columns, uvec4(0, 0, batch));
    result_start = advance(address_of(result, uvec4(0, 0, batch)), part * part_bytes);
    uint blocks = pieces(groups, 8), share = pieces(blocks, parts);
    sum_matrix sums = sum_matrix(0);
    for (uint number = share * part; number < min(share * (part + 1), blocks); number++) {
        if (IS_QUANTIZED(FORMAT)) {
            stage_block(number);
        }
        sum_matrix product = sum_matrix(0); /* matrix units may round a running sum toward zero */
        for (uint depth = 256 * number; depth < min(256 * (number + 1), 32 * groups); depth += DEPTH) {
            product = coopMatMulAdd(load_weights(depth), load_columns(depth), product);
        }
        if (IS_QUANTIZED(FORMAT)) {
            row_matrix(16) a;
            column_matrix(16) b;
            coopMatPerElementNV(product, product, times_unit, 0u);
            sums += product;
            coopMatLoad(a, minimums, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, means, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
            product = coopMatMulAdd(a, b, sum_matrix(0));
            coopMatPerElementNV(product, product, times_unit, 1u);
        }
        sums += product;
    }
    coopMatPerElementNV(sums, sums, finished);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease); /* the addend may be the result */
    store_sums(sums);
}
