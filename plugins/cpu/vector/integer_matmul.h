/* Matmul of quantized weights, with a vector lane for each row. The GEMV reads a format's strips,
 * and the GEMM a panel unpacked from them, through the same arithmetic. */
#ifndef CPU_VECTOR_INTEGER_MATMUL_H
#define CPU_VECTOR_INTEGER_MATMUL_H

#include "quantizer.h"
#include "streams.h"

/* Reads one block of a strip. A weight is
 *     scale(g) * (code - offset) + min_scale(g)                    with float scales, and else
 *     scale(0) * factor(g) * (code - offset) + min_scale(0) * min(g). */
typedef struct block_reader {
    vint (*codes)(const char *block, int quad); /* of values 4 * quad to 4 * quad + 3 */
    vfloat (*scale)(const char *block, int group);
    vint (*factor)(const char *block, int group); /* from dot_factor, or an i32 if wide */
    vfloat (*min_scale)(const char *block, int group);
    vint (*mins)(const char *block, int pair); /* of groups 2 * pair and the next, as i16 */
    /* In place of `codes`, where eight values share a codebook entry. With `signs`, whose bytes are
     * positive or negative, it gives magnitudes below 64. */
    void (*run)(vint quads[2], const char *block, int run);
    vint (*signs)(const char *block, int quad);
} block_reader;

/* One span of one strip, unpacked. A panel is [span][strip]. */
typedef struct panel_span {
    vint codes[SPAN / 4];
    vint multipliers[SPAN / 16]; /* factors, or float scales */
    vint mins[SPAN / 32];        /* pairs, or float min scales */
    vfloat scale, min_scale;
} panel_span;

enum { PANEL_SPANS = CPU_PANEL_BYTES / (TILE_VECTORS * sizeof(panel_span)) };

/* The weights and the columns of a tile, and its sums. */
typedef struct integer_tile {
    int vectors, columns;
    const char *blocks[TILE_VECTORS];
    const column_span *x; /* the first column's; the others follow it */
    vfloat sums[INTEGER_COLUMNS][TILE_VECTORS];
    vint scaled[INTEGER_COLUMNS][TILE_VECTORS]; /* the span's groups so far, with their factors */
} integer_tile;

/* Adds group `g` of the blocks, which is group `x_group` of the columns' span. */
INLINE void add_group(integer_tile *t, layout shape, const block_reader *read, int g, int x_group) {
    const int quads = shape.group / 4;
    vint dots[INTEGER_COLUMNS][TILE_VECTORS];
    UNROLLED for (int q = 0; q < quads; q++) {
        vint codes[TILE_VECTORS];
        UNROLLED for (int v = 0; v < t->vectors; v++) {
            codes[v] = read->codes(t->blocks[v], g * quads + q);
        }
        UNROLLED for (int c = 0; c < t->columns; c++) {
            vint x = splat_word(&t->x[c].codes[(ptrdiff_t)4 * (x_group * quads + q)]);
            UNROLLED for (int v = 0; v < t->vectors; v++) {
                vint sum = q ? dots[c][v] : splat_int(shape.offset ? t->x[c].starts[x_group] : 0);
                dots[c][v] =
                    shape.wide ? dot_add_wide(sum, codes[v], x) : dot_add(sum, codes[v], x);
            }
        }
    }
    UNROLLED for (int v = 0; v < t->vectors; v++) {
        UNROLLED for (int c = 0; c < t->columns; c++) {
            if (!shape.float_scales) {
                vint factor = read->factor(t->blocks[v], g);
                t->scaled[c][v] +=
                    shape.wide ? dots[c][v] * factor : dot_scaled(dots[c][v], factor);
                continue;
            }
            vfloat scale =
                read->scale(t->blocks[v], g) * t->x[c].scales[x_group * shape.group / 32];
            vfloat dot = to_float(shape.wide ? dots[c][v] : dot_total(dots[c][v]));
            t->sums[c][v] = multiply_add(dot, scale, t->sums[c][v]);
            if (shape.mins) {
                t->sums[c][v] = multiply_add(read->min_scale(t->blocks[v], g),
                                             splat(t->x[c].sums.values[x_group]), t->sums[c][v]);
            }
        }
    }
}

INLINE void start_span(integer_tile *t) {
    UNROLLED for (int c = 0; c < t->columns; c++) {
        UNROLLED for (int v = 0; v < t->vectors; v++) {
            t->scaled[c][v] = splat_int(0);
        }
    }
}

/* With factors, floats are needed only here. */
INLINE void finish_span(integer_tile *t, layout shape, const block_reader *read) {
    if (shape.float_scales) {
        return;
    }
    UNROLLED for (int v = 0; v < t->vectors; v++) {
        UNROLLED for (int c = 0; c < t->columns; c++) {
            vfloat sum = to_float(t->scaled[c][v]) * read->scale(t->blocks[v], 0);
            if (shape.mins) {
                const int pairs = SPAN / shape.group / 2;
                vint mins = splat_int(0);
                UNROLLED for (int pair = 0; pair < pairs; pair++) {
                    mins += dot_pairs(read->mins(t->blocks[v], pair),
                                      splat_word(&t->x[c].sums.codes[(ptrdiff_t)2 * pair]));
                }
                sum = multiply_add(to_float(mins), read->min_scale(t->blocks[v], 0), sum);
            }
            t->sums[c][v] = multiply_add(sum, splat(t->x[c].scales[0]), t->sums[c][v]);
        }
    }
}

INLINE vint panel_codes(const char *span, int quad) {
    return ((const panel_span *)span)->codes[quad];
}

INLINE vint panel_factor(const char *span, int group) {
    return ((const panel_span *)span)->multipliers[group];
}

INLINE vint panel_mins(const char *span, int pair) {
    return ((const panel_span *)span)->mins[pair];
}

INLINE vfloat panel_group_scale(const char *span, int group) {
    return (vfloat)panel_factor(span, group);
}

INLINE vfloat panel_group_min_scale(const char *span, int group) {
    return (vfloat)panel_mins(span, group);
}

INLINE vfloat panel_scale(const char *span, int group) {
    (void)group;
    return ((const panel_span *)span)->scale;
}

INLINE vfloat panel_min_scale(const char *span, int group) {
    (void)group;
    return ((const panel_span *)span)->min_scale;
}

static const block_reader float_scaled_panel = {
    .codes = panel_codes, panel_group_scale, .min_scale = panel_group_min_scale};
static const block_reader factored_panel = {
    .codes = panel_codes, panel_scale, panel_factor, panel_min_scale, panel_mins};

INLINE const block_reader *panel_reader(layout shape) {
    return shape.float_scales ? &float_scaled_panel : &factored_panel;
}

/* In halves, wide codes need more registers. */
INLINE int tile_columns(const layout *shape) {
    return INTEGER_COLUMNS - (shape->wide ? DOT_IN_HALVES : 0);
}

INLINE void gemm_tile(const void *argument, int64_t first, int columns, const void *kind) {
    const cpu_gemm *call = argument;
    const layout shape = *(const layout *)kind;
    const block_reader *read = panel_reader(shape);
    const panel_span *panel = call->panel;
    float *sums = call->sums + first * call->sums_stride;
    integer_tile t;
    t.vectors = TILE_VECTORS;
    t.columns = columns;
    UNROLLED for (int c = 0; c < columns; c++) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            t.sums[c][v] = load(sums + c * call->sums_stride + v * LANES);
        }
    }
    for (int64_t span = 0; span * SPAN < call->depth; span++) {
        int64_t left = call->depth - span * SPAN;
        int groups = (shape.float_scales && left < SPAN ? (int)left : SPAN) / shape.group;
        t.x = (const column_span *)(call->columns + span * call->span_stride) + first;
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            t.blocks[v] = (const char *)&panel[span * TILE_VECTORS + v];
        }
        start_span(&t);
        _Pragma("GCC unroll 1") for (int g = 0; g < groups; g++) {
            add_group(&t, shape, read, g, g);
        }
        finish_span(&t, shape, read);
    }
    UNROLLED for (int c = 0; c < columns; c++) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            store(sums + c * call->sums_stride + v * LANES, t.sums[c][v]);
        }
    }
}

INLINE void gemm_panel(const cpu_gemm *call, const layout *shape) {
    gemm_by_tiles(call, tile_columns(shape), gemm_tile, shape);
}

#endif
