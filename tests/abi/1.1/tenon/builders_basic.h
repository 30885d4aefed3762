/* Builders of views and single nodes, which the other builders are written with. */
#ifndef TENON_BUILDERS_BASIC_H
#define TENON_BUILDERS_BASIC_H

#include <tenon/graph.h>

/* A view of a dense tensor in another shape with as many values. */
static inline tenon_tensor *tenon_reshape(tenon_graph *graph, tenon_tensor *x, int64_t n0,
                                          int64_t n1, int64_t n2, int64_t n3) {
    const tenon_operand *from = tenon_tensor_layout(x);
    tenon_operand layout = tenon_dense(from->type, n0, n1, n2, n3);
    tenon_tensor *view = tenon_graph_view(graph, x, &layout, 0);
    if (view && (!tenon_is_dense(from) || tenon_elements(&layout) != tenon_elements(from))) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "reshape needs a dense tensor with as many values as the shape");
    }
    return view;
}

/* A view whose dimension i is dimension d_i of `x`. */
static inline tenon_tensor *tenon_permute(tenon_graph *graph, tenon_tensor *x, uint32_t d0,
                                          uint32_t d1, uint32_t d2, uint32_t d3) {
    const tenon_operand *from = tenon_tensor_layout(x);
    const uint32_t order[TENON_RANK] = {d0, d1, d2, d3};
    if ((d0 | d1 | d2 | d3) >= TENON_RANK || (1 << d0 | 1 << d1 | 1 << d2 | 1 << d3) != 15) {
        return tenon_graph_fail(graph, TENON_INVALID, "permute needs each of 0 to 3 once");
    }
    tenon_operand layout = tenon_dense(from->type, 1, 1, 1, 1);
    for (int d = 0; d < TENON_RANK; d++) {
        layout.shape[d] = from->shape[order[d]];
        layout.strides[d] = from->strides[order[d]];
    }
    return tenon_graph_view(graph, x, &layout, 0);
}

/* A view of `count` indices from `start` along one dimension. */
static inline tenon_tensor *tenon_slice(tenon_graph *graph, tenon_tensor *x, uint32_t dimension,
                                        int64_t start, int64_t count) {
    tenon_operand layout;
    tenon_read_sized(&layout, sizeof layout, tenon_tensor_layout(x));
    const tenon_type_info *type = tenon_type(layout.type);
    int64_t step = dimension == 0 && type ? type->block_length : 1;
    if (dimension >= TENON_RANK || start < 0 || count < 0 || start % step != 0 ||
        count > layout.shape[dimension] - start) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "slice leaves the tensor or starts inside a block");
    }
    layout.shape[dimension] = count;
    uint64_t offset = count ? (uint64_t)(start / step * layout.strides[dimension]) : 0;
    return tenon_graph_view(graph, x, &layout, offset);
}

/* Any op of one or of two inputs and no parameters. */
static inline tenon_tensor *tenon_unary(tenon_graph *graph, uint32_t op, tenon_tensor *x) {
    return tenon_graph_op(graph, op, NULL, &x, 1, NULL);
}

static inline tenon_tensor *tenon_binary(tenon_graph *graph, uint32_t op, tenon_tensor *a,
                                         tenon_tensor *b) {
    tenon_tensor *inputs[] = {a, b};
    return tenon_graph_op(graph, op, NULL, inputs, 2, NULL);
}

static inline tenon_tensor *tenon_copy(tenon_graph *graph, tenon_tensor *x,
                                       tenon_tensor *destination) {
    return tenon_graph_op(graph, TENON_OP_COPY, NULL, &x, 1, destination);
}

static inline tenon_tensor *tenon_set_rows(tenon_graph *graph, tenon_tensor *rows,
                                           tenon_tensor *indices, tenon_tensor *destination) {
    tenon_tensor *inputs[] = {rows, indices};
    return tenon_graph_op(graph, TENON_OP_SET_ROWS, NULL, inputs, 2, destination);
}

/* A new dense transient of `type` in the shape of `x`: a destination that sets a result's type. */
static inline tenon_tensor *tenon_transient_like(tenon_graph *graph, tenon_tensor *x,
                                                 uint32_t type) {
    const int64_t *n = tenon_tensor_layout(x)->shape;
    tenon_operand layout = tenon_dense(type, n[0], n[1], n[2], n[3]);
    return tenon_graph_transient(graph, &layout);
}

/* The values of `x`, dense and of `type`: `x` itself if it is so already, or else a copy. */
static inline tenon_tensor *tenon_dense_as(tenon_graph *graph, tenon_tensor *x, uint32_t type) {
    const tenon_operand *from = tenon_tensor_layout(x);
    if (x && from->type == type && tenon_is_dense(from)) {
        return x;
    }
    return tenon_copy(graph, x, tenon_transient_like(graph, x, type));
}

/* As tenon_reshape, for a tensor with any strides, which is copied unless it is dense. */
static inline tenon_tensor *tenon_reshape_any(tenon_graph *graph, tenon_tensor *x, int64_t n0,
                                              int64_t n1, int64_t n2, int64_t n3) {
    return tenon_reshape(graph, tenon_dense_as(graph, x, tenon_tensor_layout(x)->type), n0, n1, n2,
                         n3);
}

/* Any op of two inputs and no parameters, into a destination that may be null. */
static inline tenon_tensor *tenon_binary_into(tenon_graph *graph, uint32_t op, tenon_tensor *a,
                                              tenon_tensor *b, tenon_tensor *destination) {
    tenon_tensor *inputs[] = {a, b};
    return tenon_graph_op(graph, op, NULL, inputs, 2, destination);
}

/* Any op that takes tenon_norm_params. */
static inline tenon_tensor *tenon_norm(tenon_graph *graph, uint32_t op, tenon_tensor *x,
                                       float epsilon) {
    tenon_norm_params params = TENON_INIT(tenon_norm_params);
    params.epsilon = epsilon;
    return tenon_graph_op(graph, op, &params, &x, 1, NULL);
}

/* The custom op `name`, "vendor.op", with `data_bytes` of its own parameters, which are copied. */
static inline tenon_tensor *tenon_custom(tenon_graph *graph, const char *name, const void *data,
                                         uint32_t data_bytes, tenon_tensor *const *inputs,
                                         uint32_t input_count, tenon_tensor *destination) {
    tenon_custom_params params = TENON_INIT(tenon_custom_params);
    params.name = name;
    params.data = data;
    params.data_bytes = data_bytes;
    return tenon_graph_op(graph, TENON_OP_CUSTOM, &params, inputs, input_count, destination);
}

#endif
