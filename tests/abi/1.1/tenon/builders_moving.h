/* Builders that rearrange values. Results keep their input's type, and share no bytes with it
 * unless they are said to. Any dimension may be 0. */
#ifndef TENON_BUILDERS_MOVING_H
#define TENON_BUILDERS_MOVING_H

#include <tenon/builders_basic.h>

/* A view of `x`, which is not quantized, with its first two dimensions exchanged. */
static inline tenon_tensor *tenon_transpose(tenon_graph *graph, tenon_tensor *x) {
    return tenon_permute(graph, x, 1, 0, 2, 3);
}

/* `a` and then `b` along one dimension. They have one type, which may be any, and are equal in the
 * other dimensions. */
static inline tenon_tensor *tenon_concat(tenon_graph *graph, tenon_tensor *a, tenon_tensor *b,
                                         uint32_t dimension) {
    const tenon_operand *first = tenon_tensor_layout(a), *second = tenon_tensor_layout(b);
    int fits = dimension < TENON_RANK && first->type == second->type;
    int64_t n[TENON_RANK];
    for (uint32_t d = 0; d < TENON_RANK; d++) {
        fits &= d == dimension || first->shape[d] == second->shape[d];
        n[d] = first->shape[d] + (d == dimension ? second->shape[d] : 0);
    }
    if (!fits) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "concat needs a dimension below 4, and tensors of one type that differ in no other");
    }
    tenon_operand layout = tenon_dense(first->type, n[0], n[1], n[2], n[3]);
    tenon_tensor *joined = tenon_graph_transient(graph, &layout);
    int64_t seam = first->shape[dimension];
    tenon_copy(graph, a, tenon_slice(graph, joined, dimension, 0, seam));
    tenon_tensor *rest = tenon_slice(graph, joined, dimension, seam, second->shape[dimension]);
    return tenon_copy(graph, b, rest) ? joined : NULL;
}

/* `x`, which is not quantized, tiled to a shape that its own divides. */
static inline tenon_tensor *tenon_repeat(tenon_graph *graph, tenon_tensor *x, int64_t n0,
                                         int64_t n1, int64_t n2, int64_t n3) {
    tenon_operand layout = tenon_dense(tenon_tensor_layout(x)->type, n0, n1, n2, n3);
    return tenon_graph_op(graph, TENON_OP_REPEAT, NULL, &x, 1,
                          tenon_graph_transient(graph, &layout));
}

/* Sets every value of `destination`, which is not quantized, and returns it. */
static inline tenon_tensor *tenon_fill(tenon_graph *graph, tenon_tensor *destination, float value) {
    tenon_fill_params params = TENON_INIT(tenon_fill_params);
    params.value = value;
    return tenon_graph_op(graph, TENON_OP_FILL, &params, NULL, 0, destination);
}

/* `x`, which is not quantized, with before[d] zeros ahead of it and after[d] behind it in each of
 * the four dimensions. A null array means none. */
static inline tenon_tensor *tenon_pad(tenon_graph *graph, tenon_tensor *x, const uint32_t *before,
                                      const uint32_t *after) {
    const tenon_operand *from = tenon_tensor_layout(x);
    int64_t n[TENON_RANK];
    for (uint32_t d = 0; d < TENON_RANK; d++) {
        n[d] = from->shape[d] + (before ? before[d] : 0) + (after ? after[d] : 0);
    }
    tenon_operand layout = tenon_dense(from->type, n[0], n[1], n[2], n[3]);
    tenon_tensor *padded = tenon_fill(graph, tenon_graph_transient(graph, &layout), 0);
    tenon_tensor *inside = padded;
    for (uint32_t d = 0; d < TENON_RANK; d++) {
        inside = tenon_slice(graph, inside, d, before ? before[d] : 0, from->shape[d]);
    }
    return tenon_copy(graph, x, inside) ? padded : NULL;
}

/* Adds `addend`, which repeats as for ADD, onto a float `view` where it lies, and returns the
 * view. The rest of its tensor keeps its values; to keep these too, take the view of a copy. */
static inline tenon_tensor *tenon_accumulate(tenon_graph *graph, tenon_tensor *view,
                                             tenon_tensor *addend) {
    return tenon_binary_into(graph, TENON_OP_ADD, view, addend, view);
}

/* x [n, 1, b2, b3], not quantized -> [n, n, b2, b3]: x on the diagonal, and zeros. */
static inline tenon_tensor *tenon_diag(tenon_graph *graph, tenon_tensor *x) {
    const tenon_operand *from = tenon_tensor_layout(x);
    const int64_t *n = from->shape;
    if (n[1] != 1) {
        return tenon_graph_fail(graph, TENON_INVALID, "diag needs one row in each batch");
    }
    tenon_operand layout = tenon_dense(from->type, n[0], n[0], n[2], n[3]);
    tenon_tensor *square = tenon_fill(graph, tenon_graph_transient(graph, &layout), 0);
    if (!square) {
        return NULL;
    }
    layout.shape[1] = 1;
    layout.strides[0] += layout.strides[1];
    return tenon_copy(graph, x, tenon_graph_view(graph, square, &layout, 0)) ? square : NULL;
}

/* x float -> x with `value` wherever i0 > i1 + diagonal. */
static inline tenon_tensor *tenon_diagonal_mask(tenon_graph *graph, tenon_tensor *x,
                                                int32_t diagonal, float value) {
    tenon_diagonal_mask_params params = TENON_INIT(tenon_diagonal_mask_params);
    params.diagonal = diagonal;
    params.value = value;
    return tenon_graph_op(graph, TENON_OP_DIAGONAL_MASK, &params, &x, 1, NULL);
}

/* x [c, w, h, b], not quantized -> [c, side, side, windows * b]: each image's square windows, row
 * by row. Those that cross its right or lower edge are completed with zeros. */
static inline tenon_tensor *tenon_window_partition(tenon_graph *graph, tenon_tensor *x,
                                                   uint32_t side) {
    if (side == 0) {
        return tenon_graph_fail(graph, TENON_INVALID, "window_partition needs a side above 0");
    }
    const int64_t *n = tenon_tensor_layout(x)->shape;
    int64_t across = (n[1] + side - 1) / side, down = (n[2] + side - 1) / side;
    const uint32_t after[TENON_RANK] = {0, (uint32_t)(across * side - n[1]),
                                        (uint32_t)(down * side - n[2]), 0};
    tenon_tensor *padded = after[1] || after[2] ? tenon_pad(graph, x, NULL, after) : x;
    if (!padded) { /* perhaps too large, and then the products below would overflow */
        return tenon_graph_fail(graph, TENON_INVALID, "window_partition needs a tensor");
    }
    tenon_tensor *strips =
        tenon_reshape_any(graph, padded, n[0] * (across ? side : 0), across, side, down * n[3]);
    tenon_tensor *windows = tenon_copy(graph, tenon_permute(graph, strips, 0, 2, 1, 3), NULL);
    return tenon_reshape(graph, windows, n[0], side, side, across * down * n[3]);
}

/* The inverse: x [c, side, side, windows * b] -> [c, width, height, b]. An empty image has no
 * windows, and then b is 1. */
static inline tenon_tensor *tenon_window_merge(tenon_graph *graph, tenon_tensor *x, uint32_t width,
                                               uint32_t height) {
    const int64_t *n = tenon_tensor_layout(x)->shape;
    int64_t side = n[1];
    if (side == 0 || n[2] != side) {
        return tenon_graph_fail(graph, TENON_INVALID, "window_merge needs square windows");
    }
    int64_t across = (width + side - 1) / side, down = (height + side - 1) / side;
    uint64_t windows = (uint64_t)across * (uint64_t)down, given = (uint64_t)n[3];
    if (windows ? given % windows != 0 : given != 0) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "window_merge needs the windows of whole images of that size");
    }
    int64_t images = windows ? (int64_t)(given / windows) : 1;
    tenon_tensor *strips = tenon_reshape_any(graph, x, n[0] * side, side, across, down * images);
    tenon_tensor *lines = tenon_copy(graph, tenon_permute(graph, strips, 0, 2, 1, 3), NULL);
    tenon_tensor *padded = tenon_reshape(graph, lines, n[0], across * side, down * side, images);
    tenon_tensor *inside =
        tenon_slice(graph, tenon_slice(graph, padded, 1, 0, width), 2, 0, height);
    return tenon_dense_as(graph, inside, tenon_tensor_layout(x)->type);
}

/* table [n, 2w - 1] float -> [n, w, w]: the row for each key k and query q, by q - k. */
static inline tenon_tensor *tenon_get_relative(tenon_graph *graph, tenon_tensor *table) {
    return tenon_unary(graph, TENON_OP_GET_RELATIVE, table);
}

/* scores [kw * kh, qw * qh, b], across [kw, qw, qh, b] and down [kh, qw, qh, b], all float -> the
 * scores, where key (kx, ky) of each query has gained its across[kx] + down[ky]. */
static inline tenon_tensor *tenon_add_relative(tenon_graph *graph, tenon_tensor *scores,
                                               tenon_tensor *across, tenon_tensor *down) {
    const tenon_operand *from = tenon_tensor_layout(scores);
    const int64_t *n = from->shape;
    const int64_t *x = tenon_tensor_layout(across)->shape, *y = tenon_tensor_layout(down)->shape;
    if (memcmp(x + 1, y + 1, 3 * sizeof *x) != 0 || n[1] != x[1] * x[2] || n[2] != x[3] ||
        n[3] != 1 || (x[0] ? n[0] % x[0] != 0 || n[0] / x[0] != y[0] : n[0] != 0)) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "add_relative needs a bias across and one down for each query and key");
    }
    tenon_tensor *grid = tenon_reshape_any(graph, scores, x[0], y[0], n[1], n[2]);
    tenon_tensor *columns = tenon_reshape_any(graph, across, x[0], 1, n[1], n[2]);
    tenon_tensor *rows = tenon_reshape_any(graph, down, 1, y[0], n[1], n[2]);
    tenon_tensor *sum = tenon_binary_into(graph, TENON_OP_ADD, grid, columns,
                                          tenon_transient_like(graph, grid, TENON_TYPE_F32));
    sum = tenon_binary_into(graph, TENON_OP_ADD, sum, rows,
                            tenon_transient_like(graph, grid, from->type));
    return tenon_reshape(graph, sum, n[0], n[1], n[2], 1);
}

#endif
