/* The two kernels that are made from a block format's reader: its unpacker and its GEMV. */
#ifndef CPU_VECTOR_STRIPS_H
#define CPU_VECTOR_STRIPS_H

#include "fields.h"
#include "panels.h"

INLINE int groups_in(const strip_format *kind) {
    return (int)tenon_type(kind->type)->block_length / kind->shape->group;
}

INLINE int bytes_in(const strip_format *kind) {
    return LANES * (int)tenon_type(kind->type)->block_bytes;
}

/* The commonest formats are worth the code of a GEMV pass that serves several columns. */
enum { PASS_COLUMNS = 2, MOST_PASSES = 3 };

INLINE int pass_columns(const strip_format *kind) {
    uint32_t type = kind->type;
    bool is_common = type == TENON_TYPE_Q4_0 || type == TENON_TYPE_Q8_0 ||
                     type == TENON_TYPE_MXFP4 || type == TENON_TYPE_Q4_K || type == TENON_TYPE_Q6_K;
    return is_common && LANES > 4 ? PASS_COLUMNS : 1;
}

/* Each group prefetches its share of a later block. */
INLINE void prefetch_for(const char *block, int g, const strip_format *kind, bool is_near) {
    const int bytes = bytes_in(kind), groups = groups_in(kind);
    prefetch_after(block + bytes, g * bytes / groups, (g + 1) * bytes / groups, is_near);
}

INLINE void multiply_columns(float *sums, size_t sums_stride, const char *block,
                             const column_span *x, int columns, int64_t count,
                             const strip_format *kind) {
    const int groups = groups_in(kind), group = kind->shape->group;
    const float unit = kind->shape->float_scales ? SUM_UNIT : 1;
    tile_arrays arrays;
    integer_tile t = tile_in(&arrays, 1, columns);
    t.x = x;
    UNROLLED for (int c = 0; c < columns; c++) {
        t.sums[c][0] = load(sums + c * sums_stride) * unit;
    }
    start_span(&t);
    int first = 0;
    do {
        t.blocks[0] = block;
        UNROLLED for (int g = 0; g < groups; g++) {
            prefetch_for(block, g, kind, PREFETCHES_NEAR);
            add_group(&t, *kind->shape, &kind->read, g, first + g);
            UNROLLED for (int c = 0; c < columns; c++) { /* or the prefetches come in one burst */
                t.scaled[c][0] = in_order(t.scaled[c][0]);
                if (kind->shape->float_scales &&
                    groups * group == SPAN) { /* or a block's dots all wait */
                    t.sums[c][0] = (vfloat)in_order((vint)t.sums[c][0]);
                }
            }
        }
        block += bytes_in(kind);
        first += groups;
    } while (groups * group < SPAN && first < count / group);
    finish_span(&t, *kind->shape, &kind->read);
    UNROLLED for (int c = 0; c < columns; c++) {
        store(sums + c * sums_stride, t.sums[c][0] * (1 / unit));
    }
}

/* Decoding a span again from the first-level cache costs less than the wait for the next one. */
INLINE void multiply_span(const cpu_gemv *call, float *sums, const char *strip, const char *columns,
                          int64_t count, const void *argument) {
    const strip_format *kind = argument;
    const column_span *x = (const column_span *)columns;
    for (int64_t c = 0; c < call->column_count;) {
        float *to = sums + c * call->sums_stride;
        if (pass_columns(kind) > 1 && c + PASS_COLUMNS <= call->column_count) {
            multiply_columns(to, call->sums_stride, strip, x + c, PASS_COLUMNS, count, kind);
            c += PASS_COLUMNS;
        } else {
            multiply_columns(to, 0, strip, x + c, 1, count, kind);
            c++;
        }
    }
}

INLINE void gemv_strips(const cpu_gemv *call, const strip_format *kind) {
    gemv_by_spans(call, kind->type, SPAN, multiply_span, kind);
}

/* Unpacks group `g` of a block to a place in a span. */
INLINE void unpack_group(panel_span *to, int place, vint held[8], const char *block, int g,
                         const strip_format *kind) {
    const layout shape = *kind->shape;
    const block_reader *read = &kind->read;
    const int quads = shape.group / 4;
    vint codes[8]; /* read before any is stored, so that they share their work */
    UNROLLED for (int q = 0; q < quads; q++) {
        codes[q] = codes_at(held, read, block, g * quads + q);
    }
    put_group(to, place, codes, block, g, kind);
}

INLINE void unpack_strip(char *panel, const char *block, int64_t depth, const strip_format *kind) {
    const layout shape = *kind->shape;
    const int groups = groups_in(kind), length = groups * shape.group;
    for (uint64_t start = 0; start < (uint64_t)depth; start += length, block += bytes_in(kind)) {
        panel_span *to = (panel_span *)(panel + start / SPAN * panel_span_bytes(&shape));
        const int first = length < SPAN ? (int)(start % SPAN) / shape.group : 0;
        vint held[8];
        UNROLLED for (int g = 0; g < groups; g++) {
            if (!PREFETCHES_NEAR) { /* there it only competes with the GEMM's own fetching */
                prefetch_for(block, g, kind, false);
            }
            unpack_group(to, first + g, held, block, g, kind);
        }
        if (!shape.float_scales) {
            put_span(to, block, kind);
        }
    }
}

#endif
