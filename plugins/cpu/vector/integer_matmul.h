/* Sums of quantized weights times a column, with a vector lane for each row. */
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
    /* In place of `codes`, where those of 32 values share most of their work. */
    void (*together)(vint quads[8], const char *block, int index);
} block_reader;

/* Only float scales allow a block shorter than a span. */
typedef struct strip_format {
    uint32_t type;
    uint32_t lead_bytes;
    int32_t offset;
    const layout *shape;
    block_reader read;
} strip_format;

typedef struct tile_arrays {
    const char *blocks[TILE_VECTORS];
    vint held[8];
    vfloat sums[INTEGER_COLUMNS][TILE_VECTORS];
    vint scaled[INTEGER_COLUMNS][TILE_VECTORS];
} tile_arrays;

/* The weights and the columns of a tile, and its sums. The arrays lie apart, or Clang would not
 * know the sizes until it had unrolled the loops that they bound. */
typedef struct integer_tile {
    int vectors, columns;
    const char **blocks;
    const column_span *x; /* the first column's; the others follow it */
    vint *held;           /* what `together` gave last, for a tile of one vector */
    vfloat (*sums)[TILE_VECTORS];
    vint (*scaled)[TILE_VECTORS]; /* the span's groups so far, with their factors */
} integer_tile;

INLINE integer_tile tile_in(tile_arrays *own, int vectors, int columns) {
    return (integer_tile){vectors, columns, own->blocks, NULL, own->held, own->sums, own->scaled};
}

typedef vint tile_dots[INTEGER_COLUMNS][TILE_VECTORS];

/* Readers are asked for a block's quads in order. */
INLINE vint codes_at(vint held[8], const block_reader *read, const char *block, int quad) {
    if (!read->together) {
        return read->codes(block, quad);
    }
    if (quad % 8 == 0) {
        read->together(held, block, quad / 8);
    }
    return held[quad % 8];
}

#ifdef HAS_FIND_PANEL_DOTS
/* find_dots for a GEMM's tile, on a processor that multiplies matrices. */
INLINE void find_panel_dots(tile_dots dots, const integer_tile *t, layout shape,
                            const block_reader *read, int g);
#endif

/* The running sums of group `g` of the blocks, which is group `x_group` of the columns' span. */
INLINE void find_dots(tile_dots dots, integer_tile *t, layout shape, const block_reader *read,
                      int g, int x_group) {
#ifdef HAS_FIND_PANEL_DOTS
    if (t->vectors == TILE_VECTORS) {
        find_panel_dots(dots, t, shape, read, g);
        return;
    }
#endif
    const int quads = shape.group / 4;
#ifdef HAS_DOT_ADD_GROUP
    UNROLLED for (int v = 0; v < t->vectors; v++) {
        vint codes[8];
        UNROLLED for (int q = 0; q < quads; q++) {
            codes[q] = codes_at(t->held, read, t->blocks[v], g * quads + q);
        }
        UNROLLED for (int c = 0; c < t->columns; c++) {
            dots[c][v] =
                dot_add_group(splat_int(shape.offset ? t->x[c].starts[x_group] : 0), codes,
                              &t->x[c].codes[(ptrdiff_t)x_group * shape.group], quads, shape.wide);
        }
    }
#else
    UNROLLED for (int q = 0; q < quads; q++) {
        vint codes[TILE_VECTORS];
        UNROLLED for (int v = 0; v < t->vectors; v++) {
            codes[v] = codes_at(t->held, read, t->blocks[v], g * quads + q);
        }
        UNROLLED for (int c = 0; c < t->columns; c++) {
            const int8_t *x = &t->x[c].codes[(ptrdiff_t)4 * (x_group * quads + q / 2 * 2)];
            UNROLLED for (int v = 0; v < t->vectors; v++) {
                vint sum = q ? dots[c][v] : splat_int(shape.offset ? t->x[c].starts[x_group] : 0);
                dots[c][v] =
                    shape.wide && DOT_IN_HALVES
                        ? dot_add_wide(sum, codes[v], splat_word(x + (ptrdiff_t)4 * (q % 2)))
                        : dot_add_at(sum, codes[v], x, q % 2);
            }
        }
    }
#endif
}

#ifdef SUM_UNIT
INLINE vfloat add_scaled_dot(vfloat sum, vint dot, vfloat scale, float x_scale);
#else
#define SUM_UNIT 1.0f

INLINE vfloat add_scaled_dot(vfloat sum, vint dot, vfloat scale, float x_scale) {
    return multiply_add(to_float(dot), scale * x_scale, sum);
}
#endif

INLINE void add_group(integer_tile *t, layout shape, const block_reader *read, int g, int x_group) {
    tile_dots dots = {{{0}}};
    find_dots(dots, t, shape, read, g, x_group);
    UNROLLED for (int v = 0; v < t->vectors; v++) {
        UNROLLED for (int c = 0; c < t->columns; c++) {
            if (!shape.float_scales) {
                vint factor = read->factor(t->blocks[v], g);
                t->scaled[c][v] +=
                    shape.wide ? dots[c][v] * factor : dot_scaled(dots[c][v], factor);
                continue;
            }
            t->sums[c][v] = add_scaled_dot(
                t->sums[c][v], shape.wide ? dots[c][v] : dot_total(dots[c][v]),
                read->scale(t->blocks[v], g), t->x[c].scales[x_group * shape.group / 32]);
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
                                      splat_aligned_word(&t->x[c].sums.codes[(ptrdiff_t)2 * pair]));
                }
                sum = multiply_add(to_float(mins), read->min_scale(t->blocks[v], 0), sum);
            }
            t->sums[c][v] = multiply_add(sum, splat(t->x[c].scales[0]), t->sums[c][v]);
        }
    }
}

#endif
