/* For panels that give every group signed codes, a multiplier and a float min, whatever its layout.
 * The tier's dot_factor must give a plain i32. */
#ifndef CPU_VECTOR_SIGNED_GROUPS_H
#define CPU_VECTOR_SIGNED_GROUPS_H

#include "fields.h"
#include "panels.h"

INLINE vint centred(vint codes, const strip_format *kind) {
    return plus_bytes(codes, -kind->offset);
}

/* The bits of a float scale, or a factor. */
INLINE vint group_multiplier(const char *block, int g, const strip_format *kind) {
    const block_reader *read = &kind->read;
    return kind->shape->float_scales ? (vint)read->scale(block, g) : read->factor(block, g);
}

/* For a layout that has mins. With factors, this and column_sum are integers, and a span's total of
 * their products is below 2^24, so floats add them exactly. */
INLINE vfloat group_min(const char *block, int g, const strip_format *kind) {
    const block_reader *read = &kind->read;
    return kind->shape->float_scales ? read->min_scale(block, g)
                                     : to_float(bits_of(read->mins(block, g / 2), g % 2 * 16, 16));
}

INLINE float column_sum(const column_span *x, int g, layout shape) {
    return shape.float_scales ? x->sums.values[g] : (float)x->sums.codes[sum_place(g)];
}

INLINE float column_scale(const column_span *x, int g, layout shape) {
    return x->scales[g * shape.group / 32];
}

/* How many groups span `span` of a GEMM has. */
INLINE int groups_in_span(const cpu_gemm *call, int64_t span, int group) {
    int64_t left = call->depth - span * SPAN;
    return (left < SPAN ? (int)left : SPAN) / group;
}

#endif
