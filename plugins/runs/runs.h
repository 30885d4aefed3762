/* What the searches for fused runs of nodes share. */
#ifndef RUNS_RUNS_H
#define RUNS_RUNS_H

#include <stdbool.h>
#include <tenon/node.h>

typedef struct node_run {
    uint32_t taken;   /* how many of the first nodes one kernel runs; may be none */
    uint32_t fitting; /* how many it might, if the right nodes came after them */
    uint64_t inner;   /* a bit for each node whose result it does not write */
    bool is_full;     /* it could take no more */
} node_run;

/* Either may be null. */
static inline bool is_same(const tenon_operand *a, const tenon_operand *b) {
    return a == b ||
           (a && b && a->memory == b->memory && a->offset == b->offset && tenon_same_layout(a, b));
}

static inline bool meets(const tenon_operand *a, const tenon_operand *b) {
    return a && b && tenon_overlap(a, b);
}

/* Whether both are the same values in the same order, whatever their shapes. */
static inline bool is_reshaped(const tenon_operand *a, const tenon_operand *b) {
    return a->type == b->type && a->memory == b->memory && a->offset == b->offset &&
           tenon_elements(a) == tenon_elements(b) && tenon_is_dense(a) && tenon_is_dense(b);
}

/* Whether nothing needs the result but so many readers. */
static inline bool is_private(const tenon_operand *result, uint32_t readers) {
    return (result->flags & TENON_OPERAND_INTERNAL) && result->readers == readers;
}

/* Whether `input` is all of an f32 `result`, in its order, and nothing else needs it. */
static inline bool consumes(const tenon_operand *input, const tenon_operand *result) {
    return is_private(result, 1) && result->type == TENON_TYPE_F32 && is_reshaped(input, result);
}

#endif
