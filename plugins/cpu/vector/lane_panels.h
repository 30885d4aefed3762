/* Panels that keep a strip's lanes, codes and factors as they are, so that the GEMM has the GEMV's
 * arithmetic. */
#ifndef CPU_VECTOR_LANE_PANELS_H
#define CPU_VECTOR_LANE_PANELS_H

#include "panels.h"

/* One span of one strip, unpacked. A panel is [span][strip]. */
struct panel_span {
    vint codes[SPAN / 4];
    vint multipliers[SPAN / LEAST_GROUP]; /* factors, or float scales */
    vint mins[SPAN / 32];                 /* pairs, or float min scales */
    vfloat scale, min_scale;
#ifdef HAS_SIGNS_APART
    vint signs[SPAN / 4]; /* only a panel of wide codes has room for these */
#endif
};

#ifdef HAS_SIGNS_APART
#include "signs_apart.h"
#endif

INLINE size_t panel_strip_bytes(UNUSED const layout *shape) {
#ifdef HAS_SIGNS_APART
    if (!shape->wide) {
        return offsetof(panel_span, signs);
    }
#endif
    return sizeof(panel_span);
}

INLINE size_t panel_span_bytes(const layout *shape) {
    return TILE_VECTORS * panel_strip_bytes(shape);
}

INLINE void put_group(panel_span *to, int place, const vint *codes, const char *block, int g,
                      const strip_format *kind) {
    const layout shape = *kind->shape;
    const int quads = shape.group / 4;
#ifdef HAS_SIGNS_APART
    if (shape.wide) {
        put_signs_apart(to, place, codes, block, g, kind);
        return;
    }
#endif
    UNROLLED for (int q = 0; q < quads; q++) {
        to->codes[place * quads + q] = codes[q];
    }
    to->multipliers[place] =
        shape.float_scales ? (vint)kind->read.scale(block, g) : kind->read.factor(block, g);
    if (shape.mins && shape.float_scales) {
        to->mins[place] = (vint)kind->read.min_scale(block, g);
    }
}

INLINE void put_span(panel_span *to, const char *block, const strip_format *kind) {
    const int pairs = kind->shape->mins ? SPAN / kind->shape->group / 2 : 0;
    UNROLLED for (int pair = 0; pair < pairs; pair++) {
        to->mins[pair] = kind->read.mins(block, pair);
    }
    to->scale = kind->read.scale(block, 0);
    to->min_scale = kind->shape->mins ? kind->read.min_scale(block, 0) : splat(0);
}

INLINE void arrange_span(UNUSED column_span *x, UNUSED int side, UNUSED layout shape) {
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
    .codes = panel_codes, .scale = panel_group_scale, .min_scale = panel_group_min_scale};
static const block_reader factored_panel = {.codes = panel_codes,
                                            .scale = panel_scale,
                                            .factor = panel_factor,
                                            .min_scale = panel_min_scale,
                                            .mins = panel_mins};

INLINE const block_reader *panel_reader(layout shape) {
    return shape.float_scales ? &float_scaled_panel : &factored_panel;
}

/* In halves, wide codes need more registers. */
INLINE int tile_columns(const layout *shape) {
    return INTEGER_COLUMNS - shape->wide * DOT_IN_HALVES;
}

INLINE void add_panel_group(integer_tile *t, layout shape, int g) {
#ifdef HAS_SIGNS_APART
    if (shape.wide) {
        add_signs_apart(t, shape, g);
        return;
    }
#endif
    add_group(t, shape, panel_reader(shape), g, g);
}

INLINE void gemm_tile(const void *argument, int64_t first, int columns, const void *kind) {
    panel_fetch *next = *(panel_fetch *const *)argument;
    const cpu_gemm *call = next->call;
    const layout shape = *(const layout *)kind;
    float *sums = call->sums + first * call->sums_stride;
    tile_arrays arrays;
    integer_tile t = tile_in(&arrays, TILE_VECTORS, columns);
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
            t.blocks[v] =
                (const char *)call->panel + (span * TILE_VECTORS + v) * panel_strip_bytes(&shape);
        }
        fetch_part(next);
        start_span(&t);
#ifdef HAS_SIGNS_APART
        start_signs_apart(&t, shape);
#endif
        _Pragma("GCC unroll 1") for (int g = 0; g < groups; g++) {
            add_panel_group(&t, shape, g);
        }
        finish_span(&t, shape, panel_reader(shape));
    }
    UNROLLED for (int c = 0; c < columns; c++) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            store(sums + c * call->sums_stride + v * LANES, t.sums[c][v]);
        }
    }
}

/* A part is fetched for each span of each tile, since a few columns make only one or two tiles. */
INLINE void gemm_panel(const cpu_gemm *call, const layout *shape) {
    const int most = tile_columns(shape);
    int64_t count = call->column_count, spans = (call->depth + SPAN - 1) / SPAN, first = 0;
    panel_fetch parts = fetch_in_parts(call, (count + most - 1) / most * spans), *next = &parts;
    for (; first + most <= count; first += most) {
        gemm_tile((const void *)&next, first, most, shape);
    }
    narrow_tile((const void *)&next, first, count - first, most, gemm_tile, shape);
}

#endif
