/* matrix2.glsl with a matrix for each workgroup, which the driver loads and stages. */
#version 460
#define SCOPE gl_ScopeWorkgroup
#include "matrix2.glsl"

layout(constant_id = 5) const bool IS_WHOLE = false; /* no tile overhangs, so none is checked */

layout(buffer_reference, buffer_reference_align = 16) buffer f32_at16 { float at[]; };

/* Declares `slice`: `span` of a tensor of `shape`, from `start`. Its rows of blocks lie `stride` apart. */
#define SLICE(mode, block_length, shape, stride, start, span)                             \
    tensorLayoutNV<2, mode> slice = createTensorLayoutNV(2, mode);                        \
    slice = setTensorLayoutBlockSizeNV(slice, 1, block_length);                           \
    slice = setTensorLayoutDimensionNV(slice, (shape).y, (shape).x);                      \
    slice = setTensorLayoutStrideNV(slice, stride, 1);                                    \
    slice = sliceTensorLayoutNV(slice, (start).y, (span).y, (start).x, (span).x)

#define WITH_SLICE(block_length, shape, stride, start, span, use)                                   \
    if (IS_WHOLE) {                                                                                 \
        SLICE(gl_CooperativeMatrixClampModeUndefinedNV, block_length, shape, stride, start, span);  \
        use;                                                                                        \
    } else {                                                                                        \
        SLICE(gl_CooperativeMatrixClampModeConstantNV, block_length, shape, stride, start, span);   \
        use;                                                                                        \
    }

#define TRANSPOSED createTensorViewNV(2, false, 1, 0)

row_matrix(DEPTH) load_weights(uint depth) {
    row_matrix(DEPTH) a;
    f16_at16 all = f16_at16(weights_start);
    uvec2 start = uvec2(depth, first_row), span = uvec2(DEPTH, TILE_ROWS);
    if (type_in(FORMAT) == Q4_K) {
        WITH_SLICE(256, weights.shape, weights.strides.y / q4_K_bytes, start, span, coopMatLoadTensorNV(a, all.at, 0, slice, decode_q4_K_value))
    } else if (type_in(FORMAT) == Q5_K) {
        WITH_SLICE(256, weights.shape, weights.strides.y / q5_K_bytes, start, span, coopMatLoadTensorNV(a, all.at, 0, slice, decode_q5_K_value))
    } else {
        WITH_SLICE(1, weights.shape, weights.strides.y / 16 * 8, start, span, coopMatLoadTensorNV(a, all.at, 0, slice))
    }
    return a;
}

column_matrix(DEPTH) load_columns(uint depth) {
    column_matrix(DEPTH) b;
    f16_at16 all = f16_at16(columns_start);
    uvec2 shape = uvec2(32 * groups, result.shape.y), start = uvec2(depth, first_column), span = uvec2(DEPTH, TILE_COLUMNS);
    WITH_SLICE(1, shape, columns.strides.y / 16 * 8, start, span, coopMatLoadTensorNV(b, all.at, 0, slice, TRANSPOSED))
    return b;
}

void store_sums(sum_matrix sums) {
    f32_at16 all = f32_at16(result_start);
    uvec2 start = uvec2(first_row, first_column), span = uvec2(TILE_ROWS, TILE_COLUMNS);
    WITH_SLICE(1, result.shape, result.strides.y / 16 * 4, start, span, coopMatStoreTensorNV(sums, all.at, 0, slice, TRANSPOSED))
}
