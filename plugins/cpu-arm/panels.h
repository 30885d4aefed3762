/* The GEMM of every tier. Dot products share their pipes with all other vector work, while the load
 * pipes have time to spare, so a group's sum costs only two multiply-adds more, or one with a
 * factor.
 *
 * A cell is one vector of results. For SDOT, that is a strip's rows by a column, and a step is two
 * vectors of four bytes a row. For SMMLA, it is a strip's even or odd rows by a pair of columns,
 * and a step is one vector for each, of eight bytes a row. */
#ifndef CPU_ARM_PANELS_H
#define CPU_ARM_PANELS_H

#include "common.h"
#include "cpu/vector/signed_groups.h"

#ifdef HAS_MATRICES
enum { TOGETHER = 2 }; /* the columns of a cell, and so the cells of a strip */
#else
enum { TOGETHER = 1 };
#endif
enum { CELLS = TILE_VECTORS * TOGETHER, UNITS = INTEGER_COLUMNS / TOGETHER };

/* Under float scales, integer sums start at the bits of SUM_BASE, and so end as floats without a
 * conversion: that, plus the sum in units of its last place, which is SUM_UNIT. */
#define SUM_BASE 1.5f

typedef struct group_terms {
    vint multiplier;
    vfloat start, min; /* the start cancels SUM_BASE times a float scale */
} group_terms;

struct panel_span {
    vint steps[SPAN / 8][2];
    group_terms terms[SPAN / 16][TOGETHER];
    vfloat scale[TOGETHER], min_scale[TOGETHER];
};
_Static_assert(TILE_VECTORS * sizeof(panel_span) <= CPU_PANEL_ROOM, "a panel has room for a span");

INLINE size_t panel_span_bytes(UNUSED const layout *shape) {
    return TILE_VECTORS * sizeof(panel_span);
}

INLINE size_t panel_strip_bytes(UNUSED const layout *shape) {
    return sizeof(panel_span);
}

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
    UNROLLED for (int i = 0; i < TOGETHER; i++) {
        group_terms *own = &to->terms[place][i];
        own->multiplier = (vint)for_cell((vfloat)group_multiplier(block, g, kind), i);
        if (kind->shape->float_scales) {
            own->start = (vfloat)own->multiplier * -SUM_BASE;
        }
        if (kind->shape->mins) {
            own->min = for_cell(group_min(block, g, kind), i);
        }
    }
}

INLINE void put_span(panel_span *to, const char *block, const strip_format *kind) {
    UNROLLED for (int i = 0; i < TOGETHER; i++) {
        to->scale[i] = for_cell(kind->read.scale(block, 0), i);
        if (kind->shape->mins) {
            to->min_scale[i] = for_cell(kind->read.min_scale(block, 0), i);
        }
    }
}

/* A column's extra words hold, for half the span of a pair of columns, their interleaved codes and
 * then each group's notes: its scale if it has one, and its sum if there are mins. For SDOT they
 * hold just the notes, of one column. A pair's note is stored twice over, since a load that repeats
 * it would take a vector pipe. */
enum {
    CODE_WORDS = SPAN / 4,
    NOTE_WORDS = TOGETHER == 2 ? 4 : 1,
    NOTE_BYTES = NOTE_WORDS * sizeof(float)
};
_Static_assert(COLUMN_EXTRA_WORDS == CODE_WORDS + 4 * SPAN / 32, "the extra words hold them all");

/* The byte of a unit of columns at which a step's codes start. */
INLINE size_t codes_offset(size_t step) {
    return TOGETHER == 1
               ? 8 * step
               : step / 16 * sizeof(column_span) + offsetof(column_span, extra) + step % 16 * 16;
}

/* Likewise a group's notes. Groups of 16 have at most one. */
INLINE size_t notes_offset(size_t g, size_t group) {
    const size_t each = SPAN / group / TOGETHER;
    return g / each * sizeof(column_span) + offsetof(column_span, extra) +
           CODE_WORDS * sizeof(float) + g % each * (group / 16) * NOTE_BYTES;
}

INLINE void arrange_span(column_span *x, int side, layout shape) {
    const size_t own = TOGETHER == 2 ? side : 0;
    char *unit = (char *)(x - own);
    for (size_t step = 0; TOGETHER == 2 && step < SPAN / 8; step++) {
        memcpy(unit + codes_offset(step) + 8 * own, &x->codes[8 * step], 8);
    }
    for (int g = 0; g < SPAN / shape.group; g++) {
        float *notes = (float *)(unit + notes_offset(g, shape.group)) + own;
        if (shape.mins && shape.float_scales) {
            x->sums.values[g] *= SUM_UNIT;
        }
        for (int i = 0; i < NOTE_WORDS; i += 2) {
            if (shape.float_scales) {
                notes[i] = column_scale(x, g, shape);
            }
            if (shape.mins) {
                notes[shape.float_scales * NOTE_WORDS + i] = column_sum(x, g, shape);
            }
        }
    }
}

/* sums + rows * the note of each column */
INLINE vfloat add_times_note(vfloat sums, vfloat rows, const char *note) {
    if (TOGETHER == 1) {
        return multiply_add_at(rows, (const float *)note, sums);
    }
    if (LANES == NOTE_WORDS) {
        return multiply_add(rows, load(note), sums);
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

enum { UNIT_BYTES = TOGETHER * sizeof(column_span) };

INLINE void find_cells(vint dots[UNITS][CELLS], int units, const panel_span *panel, const char *x,
                       size_t g, layout shape) {
    static const union {
        float lanes[LANES];
        vfloat all;
    } starts[2] = {{{0}}, {{[0 ... LANES - 1] = SUM_BASE}}};
    const size_t steps = shape.group / 8;
    x += codes_offset(g * steps);
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        dots[i / CELLS][i % CELLS] = (vint)reloaded(&starts[shape.float_scales].all);
    }
    UNROLLED for (size_t s = 0; s < steps; s++) {
        UNROLLED for (size_t u = 0; u < (size_t)units; u++) {
            add_step(dots[u], panel, g * steps + s, x + u * UNIT_BYTES + 8 * s * TOGETHER);
        }
    }
}

INLINE const group_terms *terms_of(const panel_span *panel, size_t g, int cell) {
    return &panel[cell / TOGETHER].terms[g][cell % TOGETHER];
}

/* A strip's cells of a unit become its rows for each column, or the reverse. */
INLINE vfloat crossed(const vfloat *vectors, int which) {
    return TOGETHER == 1 ? vectors[0]
                         : (vfloat)transposed((vint)vectors[0], (vint)vectors[TOGETHER - 1], which);
}

/* A last column's partner is computed too, from whatever its room holds, and dropped. */
INLINE bool is_dropped(const cpu_gemm *call, int64_t first, int c) {
    return c % TOGETHER == 1 && first + c >= call->column_count;
}

INLINE float *sums_at(const cpu_gemm *call, int64_t column, ptrdiff_t v) {
    return call->sums + column * call->sums_stride + v * LANES;
}

INLINE void scaled_tile(const void *argument, int64_t first_unit, int units, const void *kind) {
    const cpu_gemm *call = argument;
    const layout shape = *(const layout *)kind;
    const int64_t first = first_unit * TOGETHER;
    vfloat sums[UNITS][CELLS];
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        const int c = i / CELLS * TOGETHER, partner = c + TOGETHER - 1, v = i % CELLS / TOGETHER;
        vfloat rows[2] = {
            load(sums_at(call, first + c, v)),
            load(sums_at(call, first + partner - is_dropped(call, first, partner), v))};
        sums[i / CELLS][i % CELLS] = crossed(rows, i % TOGETHER) * SUM_UNIT;
    }
    for (int64_t span = 0; span * SPAN < call->depth; span++) {
        const panel_span *panel = (const panel_span *)call->panel + span * TILE_VECTORS;
        const char *x = call->columns + span * call->span_stride + first * sizeof(column_span);
        const size_t groups = groups_in_span(call, span, shape.group);
        _Pragma("GCC unroll 1") for (size_t g = 0; g < groups; g++) {
            const char *notes = x + notes_offset(g, shape.group);
            vint dots[UNITS][CELLS];
            find_cells(dots, units, panel, x, g, shape);
            UNROLLED for (size_t u = 0; u < (size_t)units; u++) {
                UNROLLED for (int i = 0; i < CELLS; i++) {
                    const group_terms *own = terms_of(panel, g, i);
                    vfloat product = multiply_add((vfloat)dots[u][i], (vfloat)own->multiplier,
                                                  reloaded(&own->start));
                    vfloat sum = add_times_note(sums[u][i], product, notes + u * UNIT_BYTES);
                    sum = shape.mins
                              ? add_times_note(sum, own->min, notes + u * UNIT_BYTES + NOTE_BYTES)
                              : sum;
                    sums[u][i] = (vfloat)in_order((vint)sum);
                }
            }
        }
    }
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        const int c = i / TILE_VECTORS;
        const ptrdiff_t v = i % TILE_VECTORS;
        if (!is_dropped(call, first, c)) {
            store(sums_at(call, first + c, v),
                  crossed(&sums[c / TOGETHER][v * TOGETHER], c % TOGETHER) * (1 / SUM_UNIT));
        }
    }
}

/* A span's totals, but for the columns' scales. */
INLINE void total_span(vfloat totals[UNITS][CELLS], int units, const panel_span *panel,
                       const char *x, layout shape) {
    const size_t groups = SPAN / shape.group;
    vint scaled[UNITS][CELLS];
    vfloat mins[UNITS][CELLS];
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        scaled[i / CELLS][i % CELLS] = splat_int(0);
        mins[i / CELLS][i % CELLS] = splat(0);
    }
    _Pragma("GCC unroll 1") for (size_t g = 0; g < groups; g++) {
        vint dots[UNITS][CELLS];
        find_cells(dots, units, panel, x, g, shape);
        UNROLLED for (int i = 0; i < units * CELLS; i++) {
            scaled[i / CELLS][i % CELLS] +=
                dots[i / CELLS][i % CELLS] * terms_of(panel, g, i % CELLS)->multiplier;
        }
    }
    const size_t with_mins = shape.mins ? groups : 0;
    _Pragma("GCC unroll 1") for (size_t g = 0; g < with_mins; g++) {
        const char *notes = x + notes_offset(g, shape.group);
        UNROLLED for (size_t u = 0; u < (size_t)units; u++) {
            UNROLLED for (int i = 0; i < CELLS; i++) {
                mins[u][i] =
                    add_times_note(mins[u][i], terms_of(panel, g, i)->min, notes + u * UNIT_BYTES);
            }
        }
    }
    UNROLLED for (int i = 0; i < units * CELLS; i++) {
        const panel_span *own = &panel[i % CELLS / TOGETHER];
        vfloat total = to_float(scaled[i / CELLS][i % CELLS]) * own->scale[i % TOGETHER];
        if (shape.mins) {
            total = multiply_add(mins[i / CELLS][i % CELLS], own->min_scale[i % TOGETHER], total);
        }
        totals[i / CELLS][i % CELLS] = total;
    }
}

INLINE void factored_tile(const void *argument, int64_t first_unit, int units, const void *kind) {
    const cpu_gemm *call = argument;
    const int64_t first = first_unit * TOGETHER;
    for (int64_t span = 0; span * SPAN < call->depth; span++) {
        const column_span *x =
            (const column_span *)(call->columns + span * call->span_stride) + first;
        vfloat totals[UNITS][CELLS];
        total_span(totals, units, (const panel_span *)call->panel + span * TILE_VECTORS,
                   (const char *)x, *(const layout *)kind);
        UNROLLED for (int i = 0; i < units * CELLS; i++) {
            const int c = i / TILE_VECTORS;
            const ptrdiff_t v = i % TILE_VECTORS;
            if (!is_dropped(call, first, c)) {
                float *to = sums_at(call, first + c, v);
                store(to,
                      multiply_add_at(crossed(&totals[c / TOGETHER][v * TOGETHER], c % TOGETHER),
                                      x[c].scales, load(to)));
            }
        }
    }
}

INLINE int tile_columns(UNUSED const layout *shape) {
    return INTEGER_COLUMNS;
}

/* The ten layouts need five GEMMs. */
#define GEMM(name, tile, ...)                                                                      \
    __attribute__((noinline)) static void IN_TIER(gemm_of_##name)(const cpu_gemm *call,            \
                                                                  UNUSED bool mins) {              \
        gemm_by_units(call, (call->column_count + TOGETHER - 1) / TOGETHER, UNITS, tile,           \
                      &(const layout){__VA_ARGS__});                                               \
    }

GEMM(scales, scaled_tile, .group = 32, .float_scales = true)
GEMM(scales_and_mins, scaled_tile, .group = 32, .float_scales = true, .mins = true)
GEMM(scales_of_16, scaled_tile, .group = 16, .float_scales = true)
GEMM(factors, factored_tile, .group = 32, .mins = mins)
GEMM(factors_of_16, factored_tile, .group = 16, .mins = mins)

INLINE void gemm_panel(const cpu_gemm *call, const layout *shape) {
    if (!shape->float_scales) {
        (shape->group == 32 ? IN_TIER(gemm_of_factors)
                            : IN_TIER(gemm_of_factors_of_16))(call, shape->mins);
    } else if (shape->mins) {
        IN_TIER(gemm_of_scales_and_mins)(call, true);
    } else {
        (shape->group == 32 ? IN_TIER(gemm_of_scales) : IN_TIER(gemm_of_scales_of_16))(call, false);
    }
}

#endif
