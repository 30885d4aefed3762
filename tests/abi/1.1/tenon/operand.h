/* The description of a tensor that applications, the host and plugins share. */
#ifndef TENON_OPERAND_H
#define TENON_OPERAND_H

#include <tenon/types.h>

#define TENON_RANK 4

enum {
    /* No node writes it: a weight. */
    TENON_OPERAND_CONSTANT = 1,
    /* Transient, written by one node and read only inside that node's segment, so that a plugin
     * which fuses all `readers` need not write it. Without this flag a result escapes. */
    TENON_OPERAND_INTERNAL = 2,
    /* Rearranged by this device's packing table. */
    TENON_OPERAND_PACKED = 4
};

/* Value (i0, i1, i2, i3) lies in the block that starts at byte
 *     offset + i0 / block_length * strides[0] + i1 * strides[1] + i2 * strides[2] + i3 * strides[3]
 * Dimensions are innermost first; unused ones are 1. Strides are never negative, and 0 broadcasts
 * an input. The offset and the strides are multiples of the type's alignment: the largest power
 * of two, up to 8 for i64 and 4 otherwise, that divides its block's bytes. Blocks of several
 * values are always consecutive in a row. */
typedef struct tenon_operand {
    uint32_t size;
    uint32_t type;
    int64_t shape[TENON_RANK];
    int64_t strides[TENON_RANK];

    /* The host fills the rest for plugins, and ignores it when an application gives a layout. */
    uint32_t flags;
    uint32_t readers; /* node inputs that read any of this storage, if INTERNAL */
    void *memory;     /* a host address, or the memory table's handle; null in a query */
    uint64_t offset;
} tenon_operand;

/* A layout with no gaps. */
static inline tenon_operand tenon_dense(uint32_t type, int64_t n0, int64_t n1, int64_t n2,
                                        int64_t n3) {
    const tenon_type_info *info = tenon_type(type);
    tenon_operand layout = TENON_INIT(tenon_operand);
    layout.type = type;
    layout.shape[0] = n0;
    layout.shape[1] = n1;
    layout.shape[2] = n2;
    layout.shape[3] = n3;
    if (info) { /* unsigned, so that an absurd shape wraps here and is refused by the host */
        uint64_t stride = info->block_bytes;
        for (int d = 0; d < TENON_RANK; d++) {
            layout.strides[d] = (int64_t)stride;
            stride *= (uint64_t)layout.shape[d] / (d == 0 ? info->block_length : 1);
        }
    }
    return layout;
}

/* The functions below take operands that the host has validated. */

static inline int64_t tenon_rows(const tenon_operand *x) {
    return x->shape[1] * x->shape[2] * x->shape[3];
}

static inline int64_t tenon_elements(const tenon_operand *x) {
    return x->shape[0] * tenon_rows(x);
}

/* Bytes from the first value to the end of the last; 0 when empty. */
static inline uint64_t tenon_span(const tenon_operand *x) {
    const tenon_type_info *info = tenon_type(x->type);
    if (!info || tenon_elements(x) == 0) {
        return 0;
    }
    int64_t bytes = info->block_bytes + (x->shape[0] / info->block_length - 1) * x->strides[0];
    for (int d = 1; d < TENON_RANK; d++) {
        bytes += (x->shape[d] - 1) * x->strides[d];
    }
    return (uint64_t)bytes;
}

/* Whether the values of each row are consecutive. */
static inline int tenon_has_dense_rows(const tenon_operand *x) {
    const tenon_type_info *info = tenon_type(x->type);
    return info && (x->shape[0] <= 1 || x->strides[0] == info->block_bytes);
}

/* Whether all values are consecutive, in index order. */
static inline int tenon_is_dense(const tenon_operand *x) {
    int64_t bytes = tenon_row_bytes(x->type, x->shape[0]);
    for (int d = 1; d < TENON_RANK; d++) {
        if (x->shape[d] > 1 && x->strides[d] != bytes) {
            return tenon_elements(x) == 0;
        }
        bytes *= x->shape[d];
    }
    return tenon_has_dense_rows(x);
}

static inline int tenon_same_shape(const tenon_operand *a, const tenon_operand *b) {
    return memcmp(a->shape, b->shape, sizeof a->shape) == 0;
}

static inline int tenon_same_layout(const tenon_operand *a, const tenon_operand *b) {
    for (int d = 0; d < TENON_RANK; d++) {
        if (a->shape[d] != b->shape[d] || (a->shape[d] > 1 && a->strides[d] != b->strides[d])) {
            return 0;
        }
    }
    return a->type == b->type;
}

/* Whether the byte ranges of two operands with storage meet: the test for a hazard. */
static inline int tenon_overlap(const tenon_operand *a, const tenon_operand *b) {
    return a->memory == b->memory && a->offset < b->offset + tenon_span(b) &&
           b->offset < a->offset + tenon_span(a);
}

/* The address of row (i1, i2, i3) of an operand in host memory. */
static inline void *tenon_row_at(const tenon_operand *x, int64_t i1, int64_t i2, int64_t i3) {
    return (char *)x->memory + x->offset + i1 * x->strides[1] + i2 * x->strides[2] +
           i3 * x->strides[3];
}

#endif
