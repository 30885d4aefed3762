/* bf16 weights meet columns rounded to bf16, two values to a lane. */
#ifndef CPU_VECTOR_BF16_PAIRS_H
#define CPU_VECTOR_BF16_PAIRS_H

#include "float_tiles.h"

enum { PAIRED_SPAN = 2 * FLOAT_SPAN, VALUE_BYTES = 2 * LANES };

/* The tier defines these three. */
INLINE vfloat add_pairs(vfloat a, vfloat b, vfloat sum);
/* Two runs of LANES halves, as a pair in each lane. */
INLINE vfloat load_pairs(const void *from);
INLINE void store_bf16(void *to, vfloat x);

/* Values k and k + 1 of a strip's rows; the second is 0 if the rows end before it. */
INLINE vfloat pair_at(const char *strip, int64_t k, bool has_second) {
    return has_second ? load_pairs(strip + k * VALUE_BYTES)
                      : (vfloat)load_u16(strip + k * VALUE_BYTES);
}

/* The column is padded with zeros to a whole vector. */
static void IN_TIER(prepare_pairs)(void *to, size_t span_stride, const float *x, int64_t count,
                                   UNUSED int32_t offset, UNUSED int side) {
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat values = i + LANES <= count ? load(x + i) : load_part(x + i, count - i, 0);
        store_bf16((char *)to + i / PAIRED_SPAN * span_stride + i % PAIRED_SPAN * 2, values);
    }
}

static void IN_TIER(unpack_bf16_pairs)(void *panel, const char *strip, int64_t depth) {
    for (int64_t k = 0; k < depth; k += 2) {
        store((float *)panel + k / 2 * TILE_ROWS, pair_at(strip, k, k + 1 < depth));
    }
}

INLINE vfloat add_pairs_at(vfloat a, const float *b, vfloat sum) {
    return add_pairs(a, (vfloat)splat_word(b), sum);
}

INLINE vfloat word_of_pairs(const char *strip, int64_t word, bool is_whole) {
    return pair_at(strip, 2 * word, is_whole);
}

static void IN_TIER(gemv_bf16_pairs)(const cpu_gemv *call) {
    static const word_format kind = {TENON_TYPE_BF16, 2, word_of_pairs, add_pairs_at};
    gemv_words(call, &kind);
}

INLINE void pair_tile(const void *call, int64_t first, int columns, UNUSED const void *kind) {
    gemm_words(call, first, columns, (((const cpu_gemm *)call)->depth + 1) / 2, add_pairs_at);
}

static void IN_TIER(gemm_bf16_pairs)(const cpu_gemm *call) {
    gemm_by_tiles(call, FLOAT_COLUMNS, pair_tile, NULL);
}

static void install_bf16_pairs(cpu_kernels *kernels) {
    kernels->weights[TENON_TYPE_BF16] = (cpu_weight_kernels){
        .strip_rows = LANES,
        .tile_rows = TILE_ROWS,
        .tile_columns = FLOAT_COLUMNS,
        .gemv_columns = FLOAT_GEMV_COLUMNS,
        .panel_depth = 2 * FLOAT_PANEL_DEPTH,
        .panel_strip_bytes = VECTOR_BYTES,
        .form = {IN_TIER(prepare_pairs), 0, PAIRED_SPAN, FLOAT_SPAN_BYTES, NULL},
        .gemv = IN_TIER(gemv_bf16_pairs),
        .unpack = IN_TIER(unpack_bf16_pairs),
        .gemm = IN_TIER(gemm_bf16_pairs),
    };
}

#endif
