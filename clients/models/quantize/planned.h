/* A tensor that a new file will hold, matched with its source. */
#ifndef QUANTIZE_PLANNED_H
#define QUANTIZE_PLANNED_H

#include "gguf/mapping.h"

#include <tenon/models/gguf.h>

typedef struct planned_source {
    const char *name;
    uint32_t type;
    const mapping *file;
    const uint8_t *data; /* may be misaligned */
    uint64_t bytes;
    bool is_little_endian; /* and not in the machine's order; only for floats */
} planned_source;

/* Which of a source's rows, or columns, each one comes from. Zeroed, it changes nothing. */
typedef struct line_order {
    int64_t start, skipped; /* the first, and how many lie between two */
    /* After the first `kept`, each stretch of outer * inner units is transposed. */
    int64_t kept, outer, inner, unit;
} line_order;

typedef struct planned_tensor {
    char name[TENON_GGUF_MAX_NAME + 1];
    uint32_t rank;
    int64_t shape[TENON_RANK];
    uint32_t type;
    uint32_t wanted_type; /* differs from `type` if the rows are not whole blocks of it */
    bool is_overridden;   /* the user named its type */
    planned_source source;

    /* The rest are for a checkpoint's tensors, and are zeros otherwise. */
    int64_t source_shape[2]; /* of each matrix, in this tensor's order of dimensions */
    line_order orders[2];    /* of columns and of rows */
    bool transposed;
    enum { NO_CHANGE, ADD_ONE, NEGATE_EXP } change;
    planned_source *stack;    /* a source for each matrix, if they are apart; the list owns it */
    planned_source exponents; /* of an MXFP4 source, which has only the codes */
} planned_tensor;

static inline int64_t planned_rows(const planned_tensor *tensor) {
    return tensor->shape[0] ? tensor->shape[1] * tensor->shape[2] * tensor->shape[3] : 0;
}

#endif
