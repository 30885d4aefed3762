/* Matmul of f32, f16, bf16 and f8_e4m3 weights, in f32. */
#ifndef CPU_VECTOR_FLOAT_MATMUL_H
#define CPU_VECTOR_FLOAT_MATMUL_H

#include "codecs.h"
#include "float_tiles.h"

static void IN_TIER(prepare_floats)(void *to, size_t span_stride, const float *x, int64_t count,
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

static void IN_TIER(gemm_f32)(const cpu_gemm *call) {
    gemm_by_tiles(call, FLOAT_COLUMNS, gemm_tile_f32, NULL);
}

INLINE void unpack_floats(float *panel, const char *strip, int64_t depth, row_reader *read) {
    for (int64_t k = 0; k < depth; k++) {
        store(panel + k * TILE_ROWS, read(strip, k * LANES));
    }
}

#define FLOAT_KERNELS(name, NAME)                                                                  \
    INLINE vfloat word_of_##name(const char *strip, int64_t word, UNUSED bool is_whole) {          \
        return read_##name(strip, word * LANES);                                                   \
    }                                                                                              \
    static void IN_TIER(gemv_##name)(const cpu_gemv *call) {                                       \
        static const word_format kind = {TENON_TYPE_##NAME, 1, word_of_##name, multiply_add_at};   \
        gemv_words(call, &kind);                                                                   \
    }                                                                                              \
    static void IN_TIER(unpack_##name)(void *panel, const char *strip, int64_t depth) {            \
        unpack_floats(panel, strip, depth, read_##name);                                           \
    }

FLOAT_KERNELS(f32, F32)
FLOAT_KERNELS(f16, F16)
FLOAT_KERNELS(bf16, BF16)
FLOAT_KERNELS(f8_e4m3, F8_E4M3)

static void install_float_matmul(cpu_kernels *kernels) {
    cpu_weight_kernels *weights = kernels->weights;
    weights[TENON_TYPE_F32] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .tile_rows = TILE_ROWS,
        .tile_columns = FLOAT_COLUMNS,
        .gemv_columns = FLOAT_GEMV_COLUMNS,
        .panel_depth = FLOAT_PANEL_DEPTH,
        .panel_strip_bytes = VECTOR_BYTES,
        .form = {IN_TIER(prepare_floats), 0, FLOAT_SPAN, FLOAT_SPAN_BYTES, NULL},
        .gemv = IN_TIER(gemv_f32),
        .unpack = IN_TIER(unpack_f32),
        .gemm = IN_TIER(gemm_f32),
    };
    weights[TENON_TYPE_F16] = weights[TENON_TYPE_BF16] = weights[TENON_TYPE_F32];
    weights[TENON_TYPE_F16].gemv = IN_TIER(gemv_f16);
    weights[TENON_TYPE_F16].unpack = IN_TIER(unpack_f16);
    weights[TENON_TYPE_BF16].gemv = IN_TIER(gemv_bf16);
    weights[TENON_TYPE_BF16].unpack = IN_TIER(unpack_bf16);
    weights[TENON_TYPE_F8_E4M3] = weights[TENON_TYPE_F32];
    weights[TENON_TYPE_F8_E4M3].lead_bytes = 1;
    weights[TENON_TYPE_F8_E4M3].gemv = IN_TIER(gemv_f8_e4m3);
    weights[TENON_TYPE_F8_E4M3].unpack = IN_TIER(unpack_f8_e4m3);
}

#endif
