/* Panels for processors that have no dot product of bytes. A vector of 16-bit lanes has one value
 * of all the tile's rows, and is multiplied by one code of a column. */
#ifndef CPU_VECTOR_SHORT_PANELS_H
#define CPU_VECTOR_SHORT_PANELS_H

#include "float_groups.h"

/* These span the tile's rows, and so two strips. */
typedef int16_t tile_shorts __attribute__((vector_size(2 * TILE_ROWS)));
typedef uint16_t tile_halves __attribute__((vector_size(2 * TILE_ROWS)));
typedef int32_t tile_ints __attribute__((vector_size(4 * TILE_ROWS)));
typedef uint32_t tile_words __attribute__((vector_size(4 * TILE_ROWS)));
typedef float tile_floats __attribute__((vector_size(4 * TILE_ROWS)));

/* A float is stored as two halves, so that the second strip is the same distance on in each field.
 */
struct panel_span {
    uint16_t codes[SPAN][TILE_ROWS];
    uint16_t scales[SPAN / 16][2][TILE_ROWS], mins[SPAN / 16][2][TILE_ROWS];
};

enum {
    PANEL_SPAN_BYTES = sizeof(panel_span),
    PANEL_STRIP_BYTES = 2 * LANES,
    PANELS_ROUND_AS_STRIPS = false
};

/* These loops are short, and keep the tile in registers even where nothing else is unrolled. */
#define EACH_COLUMN _Pragma("GCC unroll 8") for (int c = 0; c < columns; c++)

INLINE void put_floats(uint16_t to[2][TILE_ROWS], vfloat x) {
    store_u16(to[0], (vint)x & 0xffff);
    store_u16(to[1], shift_right((vint)x, 16));
}

INLINE void get_floats(tile_floats *x, const uint16_t from[2][TILE_ROWS]) {
    tile_halves low, high;
    memcpy(&low, from[0], sizeof low);
    memcpy(&high, from[1], sizeof high);
    *x = (tile_floats)(__builtin_convertvector(low, tile_words) |
                       __builtin_convertvector(high, tile_words) << 16);
}

/* Not inlined, since it would be most of each unpacker. */
__attribute__((noinline)) static void put_codes(uint16_t (*to)[TILE_ROWS], const vint *codes,
                                                int quads, int offset) {
    for (int q = 0; q < quads; q++) {
        vint bytes = plus_bytes(codes[q], -offset);
        UNROLLED for (int i = 0; i < 4; i++) {
            store_u16(to[4 * q + i], shift_left(bytes, 24 - 8 * i) >> 24 & 0xffff);
        }
    }
}

INLINE void put_group(panel_span *to, int place, const vint *codes, const char *block, int g,
                      const strip_format *kind) {
    put_codes(&to->codes[(ptrdiff_t)place * kind->shape->group], codes, kind->shape->group / 4,
              kind->offset);
    put_floats(to->scales[place], group_scale(block, g, kind));
    if (kind->shape->mins) {
        put_floats(to->mins[place], group_min(block, g, kind));
    }
}

INLINE void arrange_span(UNUSED column_span *x, UNUSED int side, UNUSED layout shape) {
}

INLINE int tile_columns(UNUSED const layout *shape) {
    return INTEGER_COLUMNS;
}

/* Adds `count` products of each column, from value `first`. Unless the codes are wide, those of
 * half a group fit in 16 bits. */
INLINE void add_products(tile_floats *sums, int columns, const panel_span *panel,
                         const column_span *x, int first, int count, layout shape) {
    tile_shorts shorts[INTEGER_COLUMNS] = {{0}};
    tile_ints ints[INTEGER_COLUMNS] = {{0}};
    _Pragma("GCC unroll 2") for (int k = first; k < first + count; k++) {
        tile_shorts codes;
        memcpy(&codes, panel->codes[k], sizeof codes);
        EACH_COLUMN {
            if (shape.wide) {
                ints[c] += __builtin_convertvector(codes, tile_ints) * (int32_t)x[c].codes[k];
            } else {
                shorts[c] += codes * (int16_t)x[c].codes[k];
            }
        }
    }
    tile_floats scales;
    get_floats(&scales, panel->scales[first / shape.group]);
    EACH_COLUMN {
        tile_floats dots = shape.wide ? __builtin_convertvector(ints[c], tile_floats)
                                      : __builtin_convertvector(shorts[c], tile_floats);
        sums[c] += dots * column_scale(&x[c], first / shape.group, shape) * scales;
    }
}

INLINE void gemm_tile(const void *argument, int64_t first, int columns, const void *kind) {
    const cpu_gemm *call = argument;
    const layout shape = *(const layout *)kind;
    const int summed = shape.wide ? shape.group : shape.group / 2;
    tile_floats sums[INTEGER_COLUMNS] = {{0}};
    EACH_COLUMN {
        memcpy(&sums[c], call->sums + (first + c) * call->sums_stride, sizeof sums[c]);
    }
    for (int64_t span = 0; span * SPAN < call->depth; span++) {
        const panel_span *panel = (const panel_span *)call->panel + span;
        const column_span *x =
            (const column_span *)(call->columns + span * call->span_stride) + first;
        const int groups = groups_in_span(call, span, shape.group);
        _Pragma("GCC unroll 1") for (int k = 0; k < groups * shape.group; k += summed) {
            add_products(sums, columns, panel, x, k, summed, shape);
        }
        const int with_mins = shape.mins ? groups : 0;
        _Pragma("GCC unroll 1") for (int g = 0; g < with_mins; g++) {
            tile_floats mins;
            get_floats(&mins, panel->mins[g]);
            EACH_COLUMN {
                sums[c] += mins * column_sum(&x[c], g, shape);
            }
        }
    }
    EACH_COLUMN {
        memcpy(call->sums + (first + c) * call->sums_stride, &sums[c], sizeof sums[c]);
    }
}

INLINE void gemm_panel(const cpu_gemm *call, const layout *shape) {
    gemm_by_tiles(call, INTEGER_COLUMNS, gemm_tile, shape);
}

#endif
