#include "layout.h"

#include <inttypes.h>
#include <stdbool.h>

uint32_t layout_alignment(uint32_t type) {
    uint32_t bytes = tenon_type(type)->block_bytes | (type == TENON_TYPE_I64 ? 8 : 4);
    return bytes & -bytes;
}

static bool grow(int64_t *total, int64_t a, int64_t b, int64_t base) {
    return !__builtin_mul_overflow(a, b, total) && !__builtin_add_overflow(*total, base, total) &&
           *total <= LARGEST_EXTENT;
}

const char *layout_read(tenon_operand *layout, const tenon_operand *given) {
    *layout = TENON_INIT(tenon_operand);
    if (!given || given->size < offsetof(tenon_operand, flags)) {
        return "the layout is missing, or its size is not set";
    }
    const tenon_type_info *type = tenon_type(given->type);
    if (!type) {
        return "the type is unknown";
    }
    layout->type = given->type;
    memcpy(layout->shape, given->shape, sizeof layout->shape);
    memcpy(layout->strides, given->strides, sizeof layout->strides);

    int64_t elements = 1;
    int64_t span = 0;
    uint32_t misaligned = layout_alignment(layout->type) - 1;
    for (int d = 0; d < TENON_RANK; d++) {
        int64_t length = layout->shape[d];
        int64_t steps = d == 0 ? length / type->block_length : length;
        if (length < 0 || layout->strides[d] < 0) {
            return "a dimension or stride is negative";
        }
        if (!grow(&elements, elements, length ? length : 1, 0) ||
            layout->strides[d] > LARGEST_EXTENT ||
            !grow(&span, steps ? steps - 1 : 0, layout->strides[d], span)) {
            return "the tensor is too large";
        }
        if (layout->strides[d] & misaligned) {
            return "a stride is not aligned for the type";
        }
    }
    if (layout->shape[0] % type->block_length != 0) {
        return "a row is not a whole number of blocks";
    }
    if (type->block_length > 1 && !tenon_has_dense_rows(layout)) {
        return "the blocks of a quantized row are not consecutive";
    }
    return NULL;
}

const char *layout_check_writable(const tenon_operand *layout) {
    const tenon_type_info *type = tenon_type(layout->type);
    int64_t steps[TENON_RANK];
    memcpy(steps, layout->shape, sizeof steps);
    steps[0] /= type->block_length;
    if (tenon_elements(layout) == 0) {
        return NULL;
    }
    /* Each stride must clear all that the smaller ones cover. */
    for (int64_t covered = type->block_bytes;;) {
        int next = -1;
        for (int d = 0; d < TENON_RANK; d++) {
            if (steps[d] > 1 && (next < 0 || layout->strides[d] < layout->strides[next])) {
                next = d;
            }
        }
        if (next < 0) {
            return NULL;
        }
        if (layout->strides[next] < covered) {
            return "values of the destination share bytes";
        }
        covered += (steps[next] - 1) * layout->strides[next];
        steps[next] = 1;
    }
}

struct layout_text layout_text(const tenon_operand *layout) {
    const tenon_type_info *type = tenon_type(layout->type);
    int rank = TENON_RANK;
    while (rank > 1 && layout->shape[rank - 1] == 1) {
        rank--;
    }
    struct layout_text out;
    int length = snprintf(out.text, sizeof out.text, "%s[", type ? type->name : "?");
    for (int d = 0; d < rank; d++) {
        length += snprintf(out.text + length, sizeof out.text - (size_t)length, "%" PRId64 "%s",
                           layout->shape[d], d + 1 < rank ? ", " : "]");
    }
    return out;
}
