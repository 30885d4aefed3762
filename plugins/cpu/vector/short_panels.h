/* Panels for processors that have no dot product of bytes. A vector of 16-bit lanes has one value
 * of all the tile's rows, and is multiplied by one code of a column. */
#ifndef CPU_VECTOR_SHORT_PANELS_H
#define CPU_VECTOR_SHORT_PANELS_H

#include "signed_groups.h"

/* These span the tile's rows, and so two strips. */
typedef int16_t tile_shorts __attribute__((vector_size(2 * TILE_ROWS)));
typedef uint16_t tile_halves __attribute__((vector_size(2 * TILE_ROWS)));
typedef int32_t tile_ints __attribute__((vector_size(4 * TILE_ROWS)));
typedef uint32_t tile_words __attribute__((vector_size(4 * TILE_ROWS)));
typedef float tile_floats __attribute__((vector_size(4 * TILE_ROWS)));

/* A word is stored as two halves, so that the second strip is the same distance on in each field.
 */
typedef uint16_t split_words[2][TILE_ROWS];

struct panel_span {
    uint16_t codes[SPAN][TILE_ROWS];
    split_words multipliers[SPAN / 16], mins[SPAN / 16], scale, min_scale;
};
_Static_assert(sizeof(panel_span) <= CPU_PANEL_ROOM, "a panel has room for a span");

INLINE size_t panel_span_bytes(UNUSED const layout *shape) {
    return sizeof(panel_span);
}

INLINE size_t panel_strip_bytes(UNUSED const layout *shape) {
    return sizeof(uint16_t) * LANES;
}

/* These loops are short, and keep the tile in registers even where nothing else is unrolled. */
#define EACH_COLUMN _Pragma("GCC unroll 8") for (int c = 0; c < columns; c++)

INLINE void put_words(split_words to, vint x) {
    store_u16(to[0], x & 0xffff);
    store_u16(to[1], shift_right(x, 16));
}

INLINE void get_floats(tile_floats *x, const split_words from) {
    tile_halves low, high;
    memcpy(&low, from[0], sizeof low);
    memcpy(&high, from[1], sizeof high);
    *x = (tile_floats)(__builtin_convertvector(low, tile_words) |
                       __builtin_convertvector(high, tile_words) << 16);
}

/* Not inlined, since it would be most of each unpacker. */
__attribute__((noinline)) static void IN_TIER(put_codes)(uint16_t (*to)[TILE_ROWS],
                                                         const vint *codes, int quads, int offset) {
    for (int q = 0; q < quads; q++) {
        vint bytes = plus_bytes(codes[q], -offset);
        UNROLLED for (int i = 0; i < 4; i++) {
            store_u16(to[4 * q + i], shift_left(bytes, 24 - 8 * i) >> 24 & 0xffff);
        }
    }
}

INLINE void put_group(panel_span *to, int place, const vint *codes, const char *block, int g,
                      const strip_format *kind) {
    IN_TIER(put_codes)
    (&to->codes[(ptrdiff_t)place * kind->shape->group], codes, kind->shape->group / 4,
     kind->offset);
    put_words(to->multipliers[place], group_multiplier(block, g, kind));
    if (kind->shape->mins) {
        put_words(to->mins[place], (vint)group_min(block, g, kind));
    }
}

INLINE void put_span(panel_span *to, const char *block, const strip_format *kind) {
    put_words(to->scale, (vint)kind->read.scale(block, 0));
    if (kind->shape->mins) {
        put_words(to->min_scale, (vint)kind->read.min_scale(block, 0));
    }
}

INLINE void arrange_span(UNUSED column_span *x, UNUSED int side, UNUSED layout shape) {
}

INLINE int tile_columns(UNUSED const layout *shape) {
    return INTEGER_COLUMNS;
}

/* Unless the codes are wide, the products of half a group fit in 16 bits. */
INLINE void add_tile_dots(tile_ints *dots, int columns, const panel_span *panel,
                          const column_span *x, int g, layout shape) {
    tile_shorts halves[INTEGER_COLUMNS][2] = {{{0}}};
    _Pragma("GCC unroll 1") for (int k = g * shape.group; k < (g + 1) * shape.group; k += 2) {
        _Pragma("GCC unroll 2") for (int i = 0; i < 2; i++) {
            tile_shorts codes;
            memcpy(&codes, panel->codes[k + i], sizeof codes);
            EACH_COLUMN {
                if (shape.wide) {
                    dots[c] += __builtin_convertvector(codes, tile_ints) * code_of(&x[c], k + i);
                } else {
                    halves[c][i] += codes * (int16_t)code_of(&x[c], k + i);
                }
            }
        }
    }
    EACH_COLUMN {
        dots[c] += __builtin_convertvector(halves[c][0], tile_ints) +
                   __builtin_convertvector(halves[c][1], tile_ints);
    }
}

INLINE void add_mins(tile_floats *sums, int columns, const panel_span *panel, const column_span *x,
                     int g, layout shape) {
    tile_floats mins;
    get_floats(&mins, panel->mins[g]);
    EACH_COLUMN {
        sums[c] = MULTIPLY_ADD(mins, column_sum(&x[c], g, shape) - (tile_floats){0}, sums[c]);
    }
}

INLINE void add_scaled_span(float *to, size_t stride, int columns, const panel_span *panel,
                            const column_span *x, int groups, layout shape) {
    tile_floats sums[INTEGER_COLUMNS] = {{0}};
    EACH_COLUMN {
        memcpy(&sums[c], to + c * stride, sizeof sums[c]);
    }
    _Pragma("GCC unroll 1") for (int g = 0; g < groups; g++) {
        tile_ints dots[INTEGER_COLUMNS] = {{0}};
        tile_floats scales;
        add_tile_dots(dots, columns, panel, x, g, shape);
        get_floats(&scales, panel->multipliers[g]);
        EACH_COLUMN {
            sums[c] = MULTIPLY_ADD(__builtin_convertvector(dots[c], tile_floats),
                                   scales * column_scale(&x[c], g, shape), sums[c]);
        }
        if (shape.mins) {
            add_mins(sums, columns, panel, x, g, shape);
        }
    }
    EACH_COLUMN {
        memcpy(to + c * stride, &sums[c], sizeof sums[c]);
    }
}

INLINE void add_factored_span(float *to, size_t stride, int columns, const panel_span *panel,
                              const column_span *x, layout shape) {
    tile_ints scaled[INTEGER_COLUMNS] = {{0}};
    _Pragma("GCC unroll 1") for (int g = 0; g < SPAN / shape.group; g++) {
        tile_ints dots[INTEGER_COLUMNS] = {{0}};
        tile_shorts factors;
        add_tile_dots(dots, columns, panel, x, g, shape);
        memcpy(&factors, panel->multipliers[g], sizeof factors);
        EACH_COLUMN {
            scaled[c] += dots[c] * __builtin_convertvector(factors, tile_ints);
        }
    }
    tile_floats mins[INTEGER_COLUMNS] = {{0}}, scale, sums;
    const int with_mins = shape.mins ? SPAN / shape.group : 0;
    _Pragma("GCC unroll 1") for (int g = 0; g < with_mins; g++) {
        add_mins(mins, columns, panel, x, g, shape);
    }
    EACH_COLUMN {
        get_floats(&scale, panel->scale);
        tile_floats total = __builtin_convertvector(scaled[c], tile_floats) * scale;
        if (shape.mins) {
            get_floats(&scale, panel->min_scale);
            total = MULTIPLY_ADD(mins[c], scale, total);
        }
        memcpy(&sums, to + c * stride, sizeof sums);
        sums = MULTIPLY_ADD(total, x[c].scales[0] - (tile_floats){0}, sums);
        memcpy(to + c * stride, &sums, sizeof sums);
    }
}

INLINE void gemm_tile(const void *argument, int64_t first, int columns, const void *kind) {
    const cpu_gemm *call = argument;
    const layout shape = *(const layout *)kind;
    float *to = call->sums + first * call->sums_stride;
    for (int64_t span = 0; span * SPAN < call->depth; span++) {
        const panel_span *panel = (const panel_span *)call->panel + span;
        const column_span *x =
            (const column_span *)(call->columns + span * call->span_stride) + first;
        if (shape.float_scales) {
            add_scaled_span(to, call->sums_stride, columns, panel, x,
                            groups_in_span(call, span, shape.group), shape);
        } else {
            add_factored_span(to, call->sums_stride, columns, panel, x, shape);
        }
    }
}

INLINE void gemm_panel(const cpu_gemm *call, const layout *shape) {
    gemm_by_tiles(call, INTEGER_COLUMNS, gemm_tile, shape);
}

#endif
