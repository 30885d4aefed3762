/* For panels that give every group signed codes and float scales, whatever its layout. The tier's
 * dot_factor must give a plain i32. */
#ifndef CPU_VECTOR_FLOAT_GROUPS_H
#define CPU_VECTOR_FLOAT_GROUPS_H

#include "fields.h"
#include "panels.h"

INLINE vint centred(vint codes, const strip_format *kind) {
    return plus_bytes(codes, -kind->offset);
}

INLINE vfloat group_scale(const char *block, int g, const strip_format *kind) {
    const block_reader *read = &kind->read;
    return kind->shape->float_scales ? read->scale(block, g)
                                     : read->scale(block, 0) * to_float(read->factor(block, g));
}

/* For a layout that has mins. */
INLINE vfloat group_min(const char *block, int g, const strip_format *kind) {
    const block_reader *read = &kind->read;
    return kind->shape->float_scales
               ? read->min_scale(block, g)
               : read->min_scale(block, 0) *
                     to_float(bits_of(read->mins(block, g / 2), g % 2 * 16, 16));
}

INLINE void put_span(UNUSED panel_span *to, UNUSED const char *block,
                     UNUSED const strip_format *kind) {
}

INLINE float column_scale(const column_span *x, int g, layout shape) {
    return x->scales[shape.float_scales ? g * shape.group / 32 : 0];
}

/* Of the group's values; 0 unless the layout has mins. */
INLINE float column_sum(const column_span *x, int g, layout shape) {
    return !shape.mins          ? 0
           : shape.float_scales ? x->sums.values[g]
                                : (float)x->sums.codes[g] * x->scales[0];
}

/* How many groups span `span` of a GEMM has. */
INLINE int groups_in_span(const cpu_gemm *call, int64_t span, int group) {
    int64_t left = call->depth - span * SPAN;
    return (left < SPAN ? (int)left : SPAN) / group;
}

#endif
