/* What the shape rules are written with. */
#ifndef HOST_SHAPE_CHECKS_H
#define HOST_SHAPE_CHECKS_H

#include "shape_rules.h"

/* Returns `fault` from the rule unless `condition` holds. */
#define REQUIRE(condition, fault)                                                                  \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return (fault);                                                                        \
        }                                                                                          \
    } while (0)

static inline bool is_float(const tenon_operand *x) {
    return tenon_type_is_float(x->type);
}

static inline bool is_numeric(const tenon_operand *x) {
    return !tenon_type_is_integer(x->type);
}

static inline bool is_quantized(const tenon_operand *x) {
    return is_numeric(x) && !is_float(x);
}

static inline bool is_index(const tenon_operand *x) {
    return x->type == TENON_TYPE_I32 || x->type == TENON_TYPE_I64;
}

static inline bool is_vector(const tenon_operand *x, uint32_t type, int64_t length) {
    return x->type == type && x->shape[0] == length && tenon_rows(x) == 1;
}

static inline bool has_shape(const tenon_operand *x, int64_t n0, int64_t n1, int64_t n2,
                             int64_t n3) {
    return x->shape[0] == n0 && x->shape[1] == n1 && x->shape[2] == n2 && x->shape[3] == n3;
}

/* The parameters may be null. */
static inline bool has_known_flags(const tenon_index_params *params) {
    return !params || params->flags <= TENON_INDEX_SKIP;
}

static inline bool divides(int64_t part, int64_t whole) {
    return whole == 0 || (part > 0 && whole % part == 0);
}

static inline bool batches_divide(const tenon_operand *part, const tenon_operand *whole) {
    return divides(part->shape[2], whole->shape[2]) && divides(part->shape[3], whole->shape[3]);
}

static inline bool repeats_to_fill(const tenon_operand *part, const tenon_operand *whole) {
    return divides(part->shape[0], whole->shape[0]) && divides(part->shape[1], whole->shape[1]) &&
           batches_divide(part, whole);
}

/* `scores` is the shape [keys, queries, heads, batches]. The mask and the sinks may be null. */
const char *check_mask_and_sinks(const tenon_operand *scores, const tenon_operand *mask,
                                 const tenon_operand *sinks);

#endif
