/* Matmul of f32, f16 and bf16 weights, in f32. A panel is [depth][row of the tile]. */
#ifndef CPU_VECTOR_FLOAT_MATMUL_H
#define CPU_VECTOR_FLOAT_MATMUL_H

#include "codecs.h"
#include "streams.h"

enum {
    FLOAT_SPAN = 64,
    FLOAT_SPAN_BYTES = FLOAT_SPAN * sizeof(float),
    FLOAT_PANEL_DEPTH = 16 * 1024 / (TILE_VECTORS * VECTOR_BYTES)
};

typedef struct float_format {
    uint32_t type;
    row_reader *read;
} float_format;

static const float_format f32 = {TENON_TYPE_F32, read_f32};
static const float_format f16 = {TENON_TYPE_F16, read_f16};
static const float_format bf16 = {TENON_TYPE_BF16, read_bf16};

typedef vfloat float_tile[FLOAT_COLUMNS][TILE_VECTORS];

static void prepare_floats(void *to, size_t span_stride, const float *x, int64_t count,
                           int32_t offset) {
    (void)offset;
    char *span = to;
    for (; count > FLOAT_SPAN; count -= FLOAT_SPAN, x += FLOAT_SPAN, span += span_stride) {
        memcpy(span, x, FLOAT_SPAN_BYTES);
    }
    memcpy(span, x, count * sizeof(float));
}

INLINE void clear_tile(float_tile tile, int columns) {
    UNROLLED for (int c = 0; c < columns; c++) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            tile[c][v] = splat(0);
        }
    }
}

INLINE void accumulate_tile(float_tile tile, int columns, const float *panel, const float *x,
                            size_t column_step, size_t depth_step, int64_t depth) {
    _Pragma("GCC unroll 2") for (int64_t k = 0; k < depth; k++) {
        UNROLLED for (int c = 0; c < columns; c++) {
            vfloat value = splat(x[c * column_step + k * depth_step]);
            UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
                tile[c][v] =
                    multiply_add(load(panel + k * TILE_ROWS + v * LANES), value, tile[c][v]);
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

INLINE void gemm_tile_f32(const void *argument, int64_t first, int columns,
                          UNUSED const void *kind) {
    const cpu_gemm *call = argument;
    const char *span = call->columns + first * FLOAT_SPAN_BYTES;
    float_tile tile;
    clear_tile(tile, columns);
    for (int64_t k = 0; k < call->depth; k += FLOAT_SPAN, span += call->span_stride) {
        int64_t left = call->depth - k;
        accumulate_tile(tile, columns, (const float *)call->panel + k * TILE_ROWS,
                        (const float *)span, FLOAT_SPAN, 1, left < FLOAT_SPAN ? left : FLOAT_SPAN);
    }
    write_tile(tile, columns, call->sums + first * call->sums_stride, call->sums_stride, true);
}

static void gemm_f32(const cpu_gemm *call) {
    gemm_by_tiles(call, FLOAT_COLUMNS, gemm_tile_f32, NULL);
}

INLINE void unpack_floats(float *panel, const char *strips, size_t strip_stride, int64_t depth,
                          row_reader *read) {
    for (int64_t k = 0; k < depth; k++) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            store(panel + k * TILE_ROWS + v * LANES, read(strips + v * strip_stride, k * LANES));
        }
    }
}

INLINE vfloat multiply_floats(vfloat sums, const char *strip, const char *column, int64_t count,
                              const void *kind) {
    enum { CHAINS = 4 };
    row_reader *read = ((const float_format *)kind)->read;
    const int value_bytes = tenon_type(((const float_format *)kind)->type)->block_bytes;
    const float *x = (const float *)column;
    vfloat parts[CHAINS] = {{0}};
    int64_t k = 0;
    for (; k + CHAINS <= count; k += CHAINS) {
        prefetch_after(strip + k * LANES * value_bytes, 0, CHAINS * LANES * value_bytes);
        UNROLLED for (int i = 0; i < CHAINS; i++) {
            parts[i] = multiply_add(read(strip, (k + i) * LANES), splat(x[k + i]), parts[i]);
        }
    }
    for (; k < count; k++) {
        parts[0] = multiply_add(read(strip, k * LANES), splat(x[k]), parts[0]);
    }
    return sums + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
}

INLINE void gemv_floats(float *sums, const void *strips, int64_t count, int64_t depth,
                        const void *x, const float_format *kind) {
    gemv_by_spans(sums, strips, count, depth, x, kind->type, FLOAT_SPAN, FLOAT_SPAN_BYTES,
                  multiply_floats, kind);
}

static void gemv_f32(float *sums, const void *strips, int64_t count, int64_t depth, const void *x) {
    gemv_floats(sums, strips, count, depth, x, &f32);
}

static void gemv_f16(float *sums, const void *strips, int64_t count, int64_t depth, const void *x) {
    gemv_floats(sums, strips, count, depth, x, &f16);
}

static void gemv_bf16(float *sums, const void *strips, int64_t count, int64_t depth,
                      const void *x) {
    gemv_floats(sums, strips, count, depth, x, &bf16);
}

static void unpack_f32(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_floats(panel, strips, stride, depth, read_f32);
}

static void unpack_f16(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_floats(panel, strips, stride, depth, read_f16);
}

static void unpack_bf16(void *panel, const void *strips, size_t stride, int64_t depth) {
    unpack_floats(panel, strips, stride, depth, read_bf16);
}

static void install_float_matmul(cpu_kernels *kernels) {
    cpu_weight_kernels *weights = kernels->weights;
    weights[TENON_TYPE_F32] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .tile_rows = TILE_ROWS,
        .tile_columns = FLOAT_COLUMNS,
        .panel_depth = FLOAT_PANEL_DEPTH,
        .form = {prepare_floats, 0, FLOAT_SPAN, FLOAT_SPAN_BYTES},
        .gemv = gemv_f32,
        .unpack = unpack_f32,
        .gemm = gemm_f32,
    };
    weights[TENON_TYPE_F16] = weights[TENON_TYPE_BF16] = weights[TENON_TYPE_F32];
    weights[TENON_TYPE_F16].gemv = gemv_f16;
    weights[TENON_TYPE_F16].unpack = unpack_f16;
    weights[TENON_TYPE_BF16].gemv = gemv_bf16;
    weights[TENON_TYPE_BF16].unpack = unpack_bf16;
}

#endif
