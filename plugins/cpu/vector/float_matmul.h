/* Matmul of f32, f16, bf16 and f8_e4m3 weights, in f32. */
#ifndef CPU_VECTOR_FLOAT_MATMUL_H
#define CPU_VECTOR_FLOAT_MATMUL_H

#include "codecs.h"
#include "float_tiles.h"

typedef struct float_format {
    uint32_t type;
    row_reader *read;
} float_format;

static const float_format f32 = {TENON_TYPE_F32, read_f32};
static const float_format f16 = {TENON_TYPE_F16, read_f16};
static const float_format bf16 = {TENON_TYPE_BF16, read_bf16};
static const float_format f8_e4m3 = {TENON_TYPE_F8_E4M3, read_f8_e4m3};

static void prepare_floats(void *to, size_t span_stride, const float *x, int64_t count,
                           UNUSED int32_t offset, UNUSED int side) {
    char *span = to;
    for (; count > FLOAT_SPAN; count -= FLOAT_SPAN, x += FLOAT_SPAN, span += span_stride) {
        memcpy(span, x, FLOAT_SPAN_BYTES);
    }
    memcpy(span, x, count * sizeof(float));
}

INLINE void gemm_tile_f32(const void *call, int64_t first, int columns, UNUSED const void *kind) {
    gemm_words(call, first, columns, ((const cpu_gemm *)call)->depth, multiply_add_at);
}

static void gemm_f32(const cpu_gemm *call) {
    gemm_by_tiles(call, FLOAT_COLUMNS, gemm_tile_f32, NULL);
}

INLINE void unpack_floats(float *panel, const char *strip, int64_t depth, row_reader *read) {
    for (int64_t k = 0; k < depth; k++) {
        store(panel + k * TILE_ROWS, read(strip, k * LANES));
    }
}

INLINE vfloat multiply_column(vfloat sums, const char *strip, const char *column, int64_t count,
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

INLINE void multiply_floats(const cpu_gemv *call, float *sums, const char *strip,
                            const char *columns, int64_t count, const void *kind) {
    for (int64_t c = 0; c < call->column_count; c++, sums += call->sums_stride) {
        store(sums,
              multiply_column(load(sums), strip, columns + c * FLOAT_SPAN_BYTES, count, kind));
    }
}

INLINE void gemv_floats(const cpu_gemv *call, const float_format *kind) {
    gemv_by_spans(call, kind->type, FLOAT_SPAN, multiply_floats, kind);
}

static void gemv_f32(const cpu_gemv *call) {
    gemv_floats(call, &f32);
}

static void gemv_f16(const cpu_gemv *call) {
    gemv_floats(call, &f16);
}

static void gemv_bf16(const cpu_gemv *call) {
    gemv_floats(call, &bf16);
}

static void gemv_f8_e4m3(const cpu_gemv *call) {
    gemv_floats(call, &f8_e4m3);
}

static void unpack_f8_e4m3(void *panel, const char *strip, int64_t depth) {
    unpack_floats(panel, strip, depth, read_f8_e4m3);
}

static void unpack_f32(void *panel, const char *strip, int64_t depth) {
    unpack_floats(panel, strip, depth, read_f32);
}

static void unpack_f16(void *panel, const char *strip, int64_t depth) {
    unpack_floats(panel, strip, depth, read_f16);
}

static void unpack_bf16(void *panel, const char *strip, int64_t depth) {
    unpack_floats(panel, strip, depth, read_bf16);
}

static void install_float_matmul(cpu_kernels *kernels) {
    cpu_weight_kernels *weights = kernels->weights;
    weights[TENON_TYPE_F32] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .tile_rows = TILE_ROWS,
        .tile_columns = FLOAT_COLUMNS,
        .gemv_columns = 4,
        .panel_depth = FLOAT_PANEL_DEPTH,
        .panel_strip_bytes = VECTOR_BYTES,
        .form = {prepare_floats, 0, FLOAT_SPAN, FLOAT_SPAN_BYTES, NULL},
        .gemv = gemv_f32,
        .unpack = unpack_f32,
        .gemm = gemm_f32,
    };
    weights[TENON_TYPE_F16] = weights[TENON_TYPE_BF16] = weights[TENON_TYPE_F32];
    weights[TENON_TYPE_F16].gemv = gemv_f16;
    weights[TENON_TYPE_F16].unpack = unpack_f16;
    weights[TENON_TYPE_BF16].gemv = gemv_bf16;
    weights[TENON_TYPE_BF16].unpack = unpack_bf16;
    weights[TENON_TYPE_F8_E4M3] = weights[TENON_TYPE_F32];
    weights[TENON_TYPE_F8_E4M3].lead_bytes = 1;
    weights[TENON_TYPE_F8_E4M3].gemv = gemv_f8_e4m3;
    weights[TENON_TYPE_F8_E4M3].unpack = unpack_f8_e4m3;
}

#endif
