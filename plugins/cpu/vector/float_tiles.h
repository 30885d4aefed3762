/* The GEMM tile whose sums are f32. Each 32-bit word of its operands is one f32, or whatever else
 * its multiply-add takes. A panel is [word][row of the tile]. */
#ifndef CPU_VECTOR_FLOAT_TILES_H
#define CPU_VECTOR_FLOAT_TILES_H

#include "streams.h"

enum {
    FLOAT_SPAN = 64,
    FLOAT_SPAN_BYTES = FLOAT_SPAN * sizeof(float),
    FLOAT_PANEL_DEPTH = 16 * 1024 / (TILE_VECTORS * VECTOR_BYTES)
};

typedef vfloat float_tile[FLOAT_COLUMNS][TILE_VECTORS];

typedef vfloat multiply_add_function(vfloat a, const float *b, vfloat sum);

INLINE void clear_tile(float_tile tile, int columns) {
    UNROLLED for (int c = 0; c < columns; c++) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            tile[c][v] = splat(0);
        }
    }
}

INLINE void accumulate_tile(float_tile tile, int columns, const float *panel, const float *x,
                            size_t column_step, size_t depth_step, int64_t depth,
                            multiply_add_function *step) {
    _Pragma("GCC unroll 2") for (int64_t k = 0; k < depth; k++) {
        UNROLLED for (int c = 0; c < columns; c++) {
            const float *value = &x[c * column_step + k * depth_step];
            UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
                tile[c][v] = step(load(panel + k * TILE_ROWS + v * LANES), value, tile[c][v]);
            }
        }
    }
}

INLINE void write_tile(float_tile tile, int columns, float *sums, size_t stride, bool accumulate) {
    UNROLLED for (int c = 0; c < columns; c++) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            float *to = sums + c * stride + v * LANES;
            store(to, accumulate ? load(to) + tile[c][v] : tile[c][v]);
        }
    }
}

INLINE void gemm_words(const cpu_gemm *call, int64_t first, int columns, int64_t words,
                       multiply_add_function *step) {
    const char *span = call->columns + first * FLOAT_SPAN_BYTES;
    float_tile tile;
    clear_tile(tile, columns);
    for (int64_t k = 0; k < words; k += FLOAT_SPAN, span += call->span_stride) {
        int64_t left = words - k;
        accumulate_tile(tile, columns, (const float *)call->panel + k * TILE_ROWS,
                        (const float *)span, FLOAT_SPAN, 1, left < FLOAT_SPAN ? left : FLOAT_SPAN,
                        step);
    }
    write_tile(tile, columns, call->sums + first * call->sums_stride, call->sums_stride, true);
}

#endif
