/* The GEMM of every tier. Dot products share their pipes with all other vector work, while the load
 * pipes have time to spare, so a group's sum costs only two multiply-adds more.
 *
 * A cell is one vector of results. For SDOT, that is a strip's rows by a column, and a step is two
 * vectors of four bytes a row. For SMMLA, it is a strip's even or odd rows by a pair of columns,
 * and a step is one vector for each, of eight bytes a row. */
#ifndef CPU_ARM_PANELS_H
#define CPU_ARM_PANELS_H

#include "common.h"
#include "cpu/vector/float_groups.h"

#ifdef HAS_MATRICES
enum { TOGETHER = 2 }; /* the columns of a cell, and so the cells of a strip */
#else
enum { TOGETHER = 1 };
#endif
enum { CELLS = TILE_VECTORS * TOGETHER, UNITS = INTEGER_COLUMNS / TOGETHER };

/* Integer sums start at the bits of SUM_BASE, and so end as floats without a conversion: that, plus
 * the sum in units of its last place. The tile's floats are in those units too. */
#define SUM_BASE 1.5f
#define SUM_UNIT 0x1p-23f

typedef struct group_floats {
    vfloat scale, start, min; /* the second cancels SUM_BASE times the first */
} group_floats;

struct panel_span {
    vint steps[SPAN / 8][2];
    group_floats floats[SPAN / 16][TOGETHER];
};

enum {
    PANEL_SPAN_BYTES = TILE_VECTORS * sizeof(panel_span),
    PANEL_STRIP_BYTES = sizeof(panel_span),
    PANELS_ROUND_AS_STRIPS = false
};

INLINE vfloat for_cell(vfloat rows, int which) {
    return TOGETHER == 1 ? rows : (vfloat)transposed((vint)rows, (vint)rows, which);
}

INLINE void put_group(panel_span *to, int place, const vint *codes, const char *block, int g,
                      const strip_format *kind) {
    const int steps = kind->shape->group / 8;
    UNROLLED for (int i = 0; i < 2 * steps; i++) {
        vint first = centred(codes[i & ~1], kind), second = centred(codes[i | 1], kind);
        to->steps[place * steps + i / 2][i % 2] = TOGETHER == 2 ? transposed(first, second, i % 2)
                                                  : i % 2       ? second
                                                                : first;
    }
    /* Three times the scale must be exact, as it is already unless that was stored in f32. */
    vint scale = (vint)group_scale(block, g, kind) & (kind->type == TENON_TYPE_Q8_K ? ~3 : ~0);
    UNROLLED for (int i = 0; i < TOGETHER; i++) {
        group_floats *own = &to->floats[place][i];
        own->scale = for_cell((vfloat)scale, i);
        own->start = own->scale * -SUM_BASE;
        if (kind->shape->mins) {
            own->min = for_cell(group_min(block, g, kind), i);
        }
    }
}

/* A column's extra words hold, for half the span of a pair of columns, their interleaved codes and
 * then for each group their scales and their sums. For SDOT they hold just the latter, of one
 * column. */
enum { CODE_WORDS = SPAN / 4 };
_Static_assert(COLUMN_EXTRA_WORDS == CODE_WORDS + 2 * SPAN / 16, "the extra words hold them all");

/* The byte of a unit of columns at which a step's codes start. */
INLINE size_t codes_offset(size_t step) {
    return TOGETHER == 1
               ? 8 * step
               : step / 16 * sizeof(column_span) + offsetof(column_span, extra) + step % 16 * 16;
}

/* Likewise a group's scales, which its sums follow. */
INLINE size_t notes_offset(size_t g, size_t group) {
    const size_t each = SPAN / group / TOGETHER;
    return g / each * sizeof(column_span) + offsetof(column_span, extra) +
           (CODE_WORDS + g % each * 2 * TOGETHER) * sizeof(float);
}

INLINE void arrange_span(column_span *x, int side, layout shape) {
    const size_t own = TOGETHER == 2 ? side : 0;
    char *unit = (char *)(x - own);
    for (size_t step = 0; TOGETHER == 2 && step < SPAN / 8; step++) {
        memcpy(unit + codes_offset(step) + 8 * own, &x->codes[8 * step], 8);
    }
    for (int g = 0; g < SPAN / shape.group; g++) {
        float *notes = (float *)(unit + notes_offset(g, shape.group)) + own;
        notes[0] = column_scale(x, g, shape);
        notes[TOGETHER] = column_sum(x, g, shape) * SUM_UNIT;
    }
}

/* sums + rows * the note of each column */
INLINE vfloat add_times_note(vfloat sums, vfloat rows, const char *note) {
    if (TOGETHER == 1) {
        return multiply_add_at(rows, (const float *)note, sums);
    }
    uint64_t pair;
    memcpy(&pair, note, sizeof pair);
    return multiply_add(rows, (vfloat)(pair + (vpair){0}), sums);
}

/* A load, where the compiler would copy a register. */
INLINE vfloat reloaded(const vfloat *from) {
    return *(const volatile vfloat *)from;
}

INLINE void add_step(vint dots[CELLS], const panel_span *panel, size_t step, const char *x) {
    UNROLLED for (int i = 0; i < 2 * TILE_VECTORS; i++) {
#ifdef HAS_MATRICES
        dots[i] = matrix_add(dots[i], panel[i / 2].steps[step][i % 2], x);
#else
        dots[i % 2] =
            dot_add_at(dots[i % 2], panel[i % 2].steps[step][i / 2], (const int8_t *)x, i / 2);
#endif
    }
}

INLINE void add_cells(vfloat sums[UNITS][CELLS], int units, const panel_span *panel, const char *x,
                      const vfloat *base, size_t g, layout shape) {
    enum { UNIT_BYTES = TOGETHER * sizeof(column_span) };
    const size_t steps = shape.group / 8;
    const char *x_codes = x + codes_offset(g * steps), *notes = x + notes_offset(g, shape.group);
    vint dots[UNITS][CELLS];
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        dots[i / CELLS][i % CELLS] = (vint)reloaded(base);
    }
    UNROLLED for (size_t s = 0; s < steps; s++) {
        UNROLLED for (size_t u = 0; u < (size_t)units; u++) {
            add_step(dots[u], panel, g * steps + s, x_codes + u * UNIT_BYTES + 8 * s * TOGETHER);
        }
    }
    UNROLLED for (size_t u = 0; u < (size_t)units; u++) {
        UNROLLED for (int i = 0; i < CELLS; i++) {
            const group_floats *own = &panel[i / TOGETHER].floats[g][i % TOGETHER];
            vfloat product = multiply_add((vfloat)dots[u][i], own->scale, reloaded(&own->start));
            sums[u][i] = add_times_note(sums[u][i], product, notes + u * UNIT_BYTES);
            if (shape.mins) {
                sums[u][i] = add_times_note(sums[u][i], own->min,
                                            notes + u * UNIT_BYTES + TOGETHER * sizeof(float));
            }
            sums[u][i] = (vfloat)in_order((vint)sums[u][i]);
        }
    }
}

/* A last column's partner is computed too, from whatever its room holds, and dropped. */
INLINE void gemm_tile(const void *argument, int64_t first_unit, int units, const void *kind) {
    const cpu_gemm *call = argument;
    const layout shape = *(const layout *)kind;
    const int64_t first = first_unit * TOGETHER;
    static const union {
        float lanes[LANES];
        vfloat all;
    } base = {{[0 ... LANES - 1] = SUM_BASE}};
    vfloat sums[UNITS][CELLS];
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        sums[i / CELLS][i % CELLS] = splat(0);
    }
    for (int64_t span = 0; span * SPAN < call->depth; span++) {
        const panel_span *panel = (const panel_span *)call->panel + span * TILE_VECTORS;
        const char *x = call->columns + span * call->span_stride + first * sizeof(column_span);
        const size_t groups = groups_in_span(call, span, shape.group);
        _Pragma("GCC unroll 1") for (size_t g = 0; g < groups; g++) {
            add_cells(sums, units, panel, x, &base.all, g, shape);
        }
    }
    UNROLLED for (int c = 0; c < units * TOGETHER; c++) {
        UNROLLED for (ptrdiff_t v = 0; v < TILE_VECTORS; v++) {
            const vfloat *cells = &sums[c / TOGETHER][v * TOGETHER];
            vfloat own = TOGETHER == 1
                             ? cells[0]
                             : (vfloat)transposed((vint)cells[0], (vint)cells[TOGETHER - 1], c % 2);
            float *to = call->sums + (first + c) * call->sums_stride + v * LANES;
            if (c % TOGETHER == 0 || first + c < call->column_count) {
                store(to, multiply_add(own, splat(1 / SUM_UNIT), load(to)));
            }
        }
    }
}

INLINE int tile_columns(UNUSED const layout *shape) {
    return INTEGER_COLUMNS;
}

/* The ten layouts differ here only by these two fields. */
INLINE void gemm_groups(const cpu_gemm *call, int group, bool mins) {
    gemm_by_units(call, (call->column_count + TOGETHER - 1) / TOGETHER, UNITS, gemm_tile,
                  &(const layout){.group = group, .mins = mins});
}

__attribute__((noinline)) static void gemm_of_32(const cpu_gemm *call) {
    gemm_groups(call, 32, false);
}

__attribute__((noinline)) static void gemm_of_32_mins(const cpu_gemm *call) {
    gemm_groups(call, 32, true);
}

__attribute__((noinline)) static void gemm_of_16(const cpu_gemm *call) {
    gemm_groups(call, 16, false);
}

__attribute__((noinline)) static void gemm_of_16_mins(const cpu_gemm *call) {
    gemm_groups(call, 16, true);
}

INLINE void gemm_panel(const cpu_gemm *call, const layout *shape) {
    (shape->group == 32 ? shape->mins ? gemm_of_32_mins : gemm_of_32
     : shape->mins      ? gemm_of_16_mins
                        : gemm_of_16)(call);
}

#endif
