/* The common layouts that block formats unpack to: a quantizer and a GEMM for each. */
#ifndef CPU_VECTOR_LAYOUTS_H
#define CPU_VECTOR_LAYOUTS_H

#include "outliers.h"
#include "strips.h"

static const layout scaled = {.group = 32, .float_scales = true, .offset = true};
static const layout scaled_mins = {.group = 32, .float_scales = true, .offset = true, .mins = true};
static const layout scaled_wide = {
    .group = 32, .float_scales = true, .wide = true, .offset = WIDE_OFFSET != 0};
static const layout scaled_16 = {.group = 16, .float_scales = true, .offset = true};
static const layout by_32 = {.group = 32, .offset = true};
static const layout by_32_mins = {.group = 32, .mins = true};
static const layout by_32_wide = {.group = 32, .wide = true, .offset = WIDE_OFFSET != 0};
static const layout by_16 = {.group = 16, .offset = true};
static const layout by_16_mins = {.group = 16, .mins = true};
static const layout by_16_wide = {.group = 16, .wide = true, .offset = WIDE_OFFSET != 0};

static void quantize_scaled(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                            int side) {
    quantize_column(to, step, x, n, offset, side, scaled);
}

static void quantize_scaled_mins(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                                 int side) {
    quantize_column(to, step, x, n, offset, side, scaled_mins);
}

static void quantize_scaled_16(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                               int side) {
    quantize_column(to, step, x, n, offset, side, scaled_16);
}

static void quantize_by_32(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                           int side) {
    quantize_column(to, step, x, n, offset, side, by_32);
}

static void quantize_by_32_mins(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                                int side) {
    quantize_column(to, step, x, n, offset, side, by_32_mins);
}

static void quantize_by_16(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                           int side) {
    quantize_column(to, step, x, n, offset, side, by_16);
}

static void quantize_by_16_mins(void *to, size_t step, const float *x, int64_t n, int32_t offset,
                                int side) {
    quantize_column(to, step, x, n, offset, side, by_16_mins);
}

static void gemm_scaled(const cpu_gemm *call) {
    gemm_panel(call, &scaled);
}

static void gemm_scaled_mins(const cpu_gemm *call) {
    gemm_panel(call, &scaled_mins);
}

static void gemm_scaled_wide(const cpu_gemm *call) {
    gemm_panel(call, &scaled_wide);
}

static void gemm_scaled_16(const cpu_gemm *call) {
    gemm_panel(call, &scaled_16);
}

static void gemm_by_32(const cpu_gemm *call) {
    gemm_panel(call, &by_32);
}

static void gemm_by_32_mins(const cpu_gemm *call) {
    gemm_panel(call, &by_32_mins);
}

static void gemm_by_32_wide(const cpu_gemm *call) {
    gemm_panel(call, &by_32_wide);
}

static void gemm_by_16(const cpu_gemm *call) {
    gemm_panel(call, &by_16);
}

static void gemm_by_16_mins(const cpu_gemm *call) {
    gemm_panel(call, &by_16_mins);
}

static void gemm_by_16_wide(const cpu_gemm *call) {
    gemm_panel(call, &by_16_wide);
}

/* A tier that sets this has the strips and columns of the one before it, and only a better GEMM. */
#ifndef KEEPS_GEMV
#define KEEPS_GEMV false
#endif

INLINE void install_format(cpu_kernels *kernels, const strip_format *kind, cpu_gemv_kernel *gemv,
                           cpu_unpack_kernel *unpack) {
    static const struct {
        const layout *shape;
        void (*quantize)(void *to, size_t stride, const float *x, int64_t n, int32_t offset,
                         int side);
        void (*gemm)(const cpu_gemm *call);
    } layouts[] = {
        {&scaled, quantize_scaled, gemm_scaled},
        {&scaled_mins, quantize_scaled_mins, gemm_scaled_mins},
        {&scaled_wide, quantize_scaled, gemm_scaled_wide},
        {&scaled_16, quantize_scaled_16, gemm_scaled_16},
        {&by_32, quantize_by_32, gemm_by_32},
        {&by_32_mins, quantize_by_32_mins, gemm_by_32_mins},
        {&by_32_wide, quantize_by_32, gemm_by_32_wide},
        {&by_16, quantize_by_16, gemm_by_16},
        {&by_16_mins, quantize_by_16_mins, gemm_by_16_mins},
        {&by_16_wide, quantize_by_16, gemm_by_16_wide},
    };
    size_t i = 0;
    while (i + 1 < sizeof layouts / sizeof *layouts && layouts[i].shape != kind->shape) {
        i++;
    }
    kernels->weights[kind->type] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .lead_bytes = kind->lead_bytes,
        .tile_rows = TILE_ROWS,
        .tile_columns = tile_columns(kind->shape),
        .gemv_columns = kind->read.run ? 1 : MOST_PASSES * pass_columns(kind),
        .panel_depth = CPU_PANEL_BYTES / PANEL_SPAN_BYTES * SPAN,
        .panel_strip_bytes = PANEL_STRIP_BYTES,
        .form = {layouts[i].quantize, kind->offset, SPAN, sizeof(column_span),
                 kind->shape->float_scales ? split_by_32 : split_by_span},
        .gemv = KEEPS_GEMV ? kernels->weights[kind->type].gemv : gemv,
        .unpack = unpack,
        .gemm = layouts[i].gemm,
    };
}

#endif
