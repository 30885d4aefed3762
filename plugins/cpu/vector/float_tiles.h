/* The GEMM and GEMV tiles whose sums are f32. Each 32-bit word of their operands is one f32, or
 * whatever else their multiply-add takes. A panel is [word][row of the tile]. Both sum each
 * FLOAT_PANEL_DEPTH words in one chain, and so give the same bits. */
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

/* How a GEMV reads a type's strips. */
typedef struct word_format {
    uint32_t type;
    int values; /* in a word */
    /* A word of each row. Unless `is_whole`, the rows end after its first value. */
    vfloat (*read)(const char *strip, int64_t word, bool is_whole);
    multiply_add_function *step;
} word_format;

enum { FLOAT_STREAMS = 4, FLOAT_GEMV_COLUMNS = 4 };

/* Some strips that lie `gap` apart, each a stream from memory, by all the columns. */
typedef struct gemv_tile {
    int strips, columns;
    size_t gap;
    vfloat sums[FLOAT_STREAMS][FLOAT_GEMV_COLUMNS];
} gemv_tile;

INLINE void add_word(gemv_tile *t, const char *strip, const float *x, int64_t word, bool is_whole,
                     const word_format *kind) {
    UNROLLED for (int s = 0; s < t->strips; s++) {
        vfloat weights = kind->read(strip + s * t->gap, word, is_whole);
        UNROLLED for (int64_t c = 0; c < t->columns; c++) {
            t->sums[s][c] = kind->step(weights, x + c * FLOAT_SPAN + word, t->sums[s][c]);
        }
    }
}

INLINE void add_span(gemv_tile *t, const char *strip, const float *x, int64_t values,
                     const word_format *kind) {
    const int word_bytes = LANES * kind->values * (int)tenon_type(kind->type)->block_bytes;
    const int line_words = (LINE_BYTES + word_bytes - 1) / word_bytes;
    int64_t word = 0;
    for (; (word + line_words) * kind->values <= values; word += line_words) {
        UNROLLED for (int s = 0; s < t->strips; s++) {
            prefetch_after(strip + s * t->gap + word * word_bytes, 0, line_words * word_bytes,
                           true);
        }
        UNROLLED for (int i = 0; i < line_words; i++) {
            add_word(t, strip, x, word + i, true, kind);
        }
    }
    _Pragma("GCC unroll 1") for (; word * kind->values < values; word++) {
        add_word(t, strip, x, word, (word + 1) * kind->values <= values, kind);
    }
}

/* Strips `first`, `first + run` and so on. */
INLINE void multiply_strips(const cpu_gemv *call, int64_t first, int64_t run, int strips,
                            int columns, const word_format *kind) {
    const int64_t span_values = (int64_t)FLOAT_SPAN * kind->values,
                  panel_values = (int64_t)FLOAT_PANEL_DEPTH * kind->values;
    const int64_t value_bytes = LANES * (int64_t)tenon_type(kind->type)->block_bytes;
    const char *strip = call->strips + first * call->depth * value_bytes, *x = call->columns;
    for (int64_t start = 0; start < call->depth; start += panel_values) {
        gemv_tile t = {strips, columns, .gap = run * call->depth * value_bytes};
        for (int64_t at = start; at < call->depth && at < start + panel_values;
             at += span_values, x += call->span_stride) {
            int64_t left = call->depth - at;
            add_span(&t, strip + at * value_bytes, (const float *)x,
                     left < span_values ? left : span_values, kind);
        }
        UNROLLED for (int i = 0; i < strips * columns; i++) {
            float *to =
                call->sums + i % columns * call->sums_stride + (first + i / columns * run) * LANES;
            store(to, load(to) + t.sums[i / columns][i % columns]);
        }
    }
}

/* The strips come in whole tiles, and so in pairs. */
INLINE void gemv_of_columns(const cpu_gemv *call, int columns, const word_format *kind) {
    const int streams = columns <= 2 ? FLOAT_STREAMS / columns : TILE_VECTORS;
    const int64_t run = call->strip_count / streams;
    for (int64_t first = 0; first < run; first++) {
        multiply_strips(call, first, run, streams, columns, kind);
    }
    for (int64_t first = run * streams; streams > TILE_VECTORS && first < call->strip_count;
         first += TILE_VECTORS) {
        multiply_strips(call, first, 1, TILE_VECTORS, columns, kind);
    }
}

INLINE void gemv_words(const cpu_gemv *given, const word_format *kind) {
    const cpu_gemv call = *given;
    UNROLLED for (int columns = 1; columns <= FLOAT_GEMV_COLUMNS; columns++) {
        if (columns == call.column_count) {
            gemv_of_columns(&call, columns, kind);
        }
    }
}

#endif
