/* The common layouts that block formats unpack to: a quantizer and a GEMM for each. */
#ifndef CPU_VECTOR_LAYOUTS_H
#define CPU_VECTOR_LAYOUTS_H

#include "outliers.h"
#include "strips.h"

/* A layout comes with its GEMM, so no format can name one that has none. */
#define LAYOUT(name, quantizer, ...)                                                               \
    static void IN_TIER(gemm_##name)(const cpu_gemm *call);                                        \
    static const layout name = {__VA_ARGS__, .quantize = (quantizer),                              \
                                .gemm = IN_TIER(gemm_##name)};                                     \
    static void IN_TIER(gemm_##name)(const cpu_gemm *call) {                                       \
        gemm_panel(call, &(name));                                                                 \
    }

#define LAYOUT_AND_QUANTIZER(name, ...)                                                            \
    static void IN_TIER(quantize_##name)(void *, size_t, const float *, int64_t, int32_t, int);    \
    LAYOUT(name, IN_TIER(quantize_##name), __VA_ARGS__)                                            \
    static void IN_TIER(quantize_##name)(void *to, size_t step, const float *x, int64_t n,         \
                                         int32_t offset, int side) {                               \
        quantize_column(to, step, x, n, offset, side, name);                                       \
    }

LAYOUT_AND_QUANTIZER(scaled_32, .group = 32, .float_scales = true, .offset = true)
LAYOUT_AND_QUANTIZER(scaled_mins, .group = 32, .float_scales = true, .offset = true, .mins = true)
LAYOUT_AND_QUANTIZER(scaled_16, .group = 16, .float_scales = true, .offset = true)
LAYOUT_AND_QUANTIZER(by_32, .group = 32, .offset = true)
LAYOUT_AND_QUANTIZER(by_32_mins, .group = 32, .mins = true)
LAYOUT_AND_QUANTIZER(by_16, .group = 16, .offset = true)
LAYOUT_AND_QUANTIZER(by_16_mins, .group = 16, .mins = true)
LAYOUT(scaled_wide, IN_TIER(quantize_scaled_32), .group = 32, .float_scales = true, .wide = true,
       .offset = WIDE_OFFSET != 0)
LAYOUT(by_32_wide, IN_TIER(quantize_by_32), .group = 32, .wide = true, .offset = WIDE_OFFSET != 0)
#ifdef HAS_SIGNS_APART
LAYOUT_AND_QUANTIZER(by_8, .group = 8, .offset = true)
#else
LAYOUT(by_16_wide, IN_TIER(quantize_by_16), .group = 16, .wide = true, .offset = WIDE_OFFSET != 0)
#endif

/* Defines gemv_NAME and unpack_NAME for the strip_format NAME. */
#define STRIP_KERNELS(name)                                                                        \
    static void IN_TIER(gemv_##name)(const cpu_gemv *call) {                                       \
        gemv_strips(call, &(name));                                                                \
    }                                                                                              \
    static void IN_TIER(unpack_##name)(void *panel, const char *strip, int64_t depth) {            \
        unpack_strip(panel, strip, depth, &(name));                                                \
    }

#define INSTALL_FORMAT(kernels, name, kind)                                                        \
    install_format(kernels, kind, IN_TIER(gemv_##name), IN_TIER(unpack_##name))

INLINE void install_format(cpu_kernels *kernels, const strip_format *kind, cpu_gemv_kernel *gemv,
                           cpu_unpack_kernel *unpack) {
    const size_t panel_spans = CPU_PANEL_BYTES / panel_span_bytes(kind->shape);
    kernels->weights[kind->type] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .lead_bytes = kind->lead_bytes,
        .tile_rows = TILE_ROWS,
        .tile_columns = tile_columns(kind->shape),
        .gemv_columns = kind->read.codes || kind->read.together
                            ? 1 + (MOST_PASSES - 1) * pass_columns(kind)
                            : 1,
        .panel_depth = (panel_spans ? panel_spans : 1) * SPAN,
        .panel_strip_bytes = panel_strip_bytes(kind->shape),
        .form = {kind->shape->quantize, kind->offset, SPAN, sizeof(column_span),
                 kind->shape->float_scales ? IN_TIER(split_by_32) : IN_TIER(split_by_span)},
        .gemv = KEEPS_GEMV ? kernels->weights[kind->type].gemv : gemv,
        .unpack = unpack,
        .gemm = kind->shape->gemm,
    };
}

#endif
