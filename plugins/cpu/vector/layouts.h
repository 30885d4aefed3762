/* The common layouts that block formats unpack to: a quantizer and a GEMM for each. */
#ifndef CPU_VECTOR_LAYOUTS_H
#define CPU_VECTOR_LAYOUTS_H

#include "integer_matmul.h"

/* In halves, wide codes need more registers. */
enum { WIDE_COLUMNS = INTEGER_COLUMNS - DOT_IN_HALVES };

static const layout scaled = {.group = 32, .float_scales = true, .offset = true};
static const layout scaled_wide = {
    .group = 32, .float_scales = true, .wide = true, .offset = WIDE_OFFSET != 0};
static const layout by_32_mins = {.group = 32, .mins = true};
static const layout by_16 = {.group = 16, .offset = true};

static void quantize_scaled(void *to, size_t stride, const float *x, int64_t n, int32_t offset) {
    quantize_column(to, stride, x, n, offset, scaled);
}

static void quantize_by_32_mins(void *to, size_t stride, const float *x, int64_t n,
                                int32_t offset) {
    quantize_column(to, stride, x, n, offset, by_32_mins);
}

static void quantize_by_16(void *to, size_t stride, const float *x, int64_t n, int32_t offset) {
    quantize_column(to, stride, x, n, offset, by_16);
}

INLINE void tile_scaled(const void *call, int64_t first, int columns) {
    gemm_tile(call, first, columns, scaled);
}

INLINE void tile_scaled_wide(const void *call, int64_t first, int columns) {
    gemm_tile(call, first, columns, scaled_wide);
}

INLINE void tile_by_32_mins(const void *call, int64_t first, int columns) {
    gemm_tile(call, first, columns, by_32_mins);
}

INLINE void tile_by_16(const void *call, int64_t first, int columns) {
    gemm_tile(call, first, columns, by_16);
}

static void gemm_scaled(const cpu_gemm *call) {
    gemm_by_tiles(call, INTEGER_COLUMNS, tile_scaled);
}

static void gemm_scaled_wide(const cpu_gemm *call) {
    gemm_by_tiles(call, WIDE_COLUMNS, tile_scaled_wide);
}

static void gemm_by_32_mins(const cpu_gemm *call) {
    gemm_by_tiles(call, INTEGER_COLUMNS, tile_by_32_mins);
}

static void gemm_by_16(const cpu_gemm *call) {
    gemm_by_tiles(call, INTEGER_COLUMNS, tile_by_16);
}

static void install_format(cpu_kernels *kernels, const strip_format *kind, cpu_gemv_kernel *gemv,
                           cpu_unpack_kernel *unpack) {
    static const struct {
        const layout *shape;
        void (*quantize)(void *to, size_t stride, const float *x, int64_t n, int32_t offset);
        void (*gemm)(const cpu_gemm *call);
    } layouts[] = {
        {&scaled, quantize_scaled, gemm_scaled},
        {&scaled_wide, quantize_scaled, gemm_scaled_wide},
        {&by_32_mins, quantize_by_32_mins, gemm_by_32_mins},
        {&by_16, quantize_by_16, gemm_by_16},
    };
    size_t i = 0;
    while (i + 1 < sizeof layouts / sizeof *layouts && layouts[i].shape != kind->shape) {
        i++;
    }
    kernels->weights[kind->type] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .lead_bytes = kind->lead_bytes,
        .tile_rows = TILE_ROWS,
        .panel_depth = PANEL_SPANS * SPAN,
        .form = {layouts[i].quantize, kind->offset, SPAN, sizeof(column_span)},
        .gemv = gemv,
        .unpack = unpack,
        .gemm = layouts[i].gemm,
    };
}

/* For the readers of formats. Offsets are those in a plain block. */

INLINE vint word_at(const char *block, int offset) {
    return load_int(block + (ptrdiff_t)offset * LANES);
}

INLINE vfloat half_at(const char *block, int offset) {
    return load_f16(block + (ptrdiff_t)offset * LANES);
}

INLINE vfloat half_in_word(vint word, int index) {
    uint16_t halves[LANES];
    store_u16(halves, shift_right(word, 16 * index) & 0xffff);
    return load_f16(halves);
}

/* Bytes 2 * index and the next, of each lane, as two i16. */
INLINE vint byte_pair(vint bytes, int index) {
    bytes = shift_right(bytes, 16 * index);
    return (bytes & 0xff) | (shift_left(bytes, 8) & 0xff0000);
}

INLINE vfloat leading_scale(const char *block, int group) {
    (void)group;
    return half_at(block, 0);
}

/* `width` bits of every byte, moved from bit `from` to bit `to`. */
INLINE vint byte_bits(vint x, int from, int width, int to) {
    x = from > to ? shift_right(x, from - to) : shift_left(x, to - from);
    return x & (int32_t)(0x01010101u * (((1u << width) - 1) << to));
}

#endif
