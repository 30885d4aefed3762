/* Builders of sums, orders and products of rows. What lies between their nodes is f32, so a result
 * is rounded to its type once. */
#ifndef TENON_BUILDERS_ROWS_H
#define TENON_BUILDERS_ROWS_H

#include <math.h>
#include <tenon/builders_moving.h>

/* a numeric, b float, which repeats as for ADD -> a + b in `destination`, of any numeric type, or
 * in a's type if that is null. The destination may be `a`. A quantized sum is encoded as by COPY.
 */
static inline tenon_tensor *tenon_add(tenon_graph *graph, tenon_tensor *a, tenon_tensor *b,
                                      tenon_tensor *destination) {
    uint32_t from = tenon_tensor_layout(a)->type;
    uint32_t to = destination ? tenon_tensor_layout(destination)->type : from;
    if (tenon_type_is_integer(from) || tenon_type_is_integer(to)) {
        return tenon_graph_fail(graph, TENON_INVALID, "add needs float or quantized tensors");
    }
    if (tenon_type_is_float(from) && tenon_type_is_float(to)) {
        return tenon_binary_into(graph, TENON_OP_ADD, a, b, destination);
    }
    tenon_tensor *sum =
        tenon_binary(graph, TENON_OP_ADD, tenon_dense_as(graph, a, TENON_TYPE_F32), b);
    return tenon_copy(graph, sum, destination ? destination : tenon_transient_like(graph, a, to));
}

/* a [n, u, t] and table [n, e] numeric, ids [u, t] of i32 or i64 -> a[:, s, j] + table[:, ids[s,
 * j]], placed as by tenon_add. An id outside the table is TENON_OUT_OF_RANGE. */
static inline tenon_tensor *tenon_add_id(tenon_graph *graph, tenon_tensor *a, tenon_tensor *table,
                                         tenon_tensor *ids, tenon_tensor *destination) {
    const int64_t *n = tenon_tensor_layout(a)->shape;
    const tenon_operand *rows = tenon_tensor_layout(table), *named = tenon_tensor_layout(ids);
    if (rows->shape[0] != n[0] || named->shape[0] != n[1] || named->shape[1] != n[2] ||
        named->shape[2] * named->shape[3] != 1 || n[3] != 1) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "add_id needs one id for each row, and table rows of the same length");
    }
    tenon_tensor *list = tenon_reshape_any(graph, ids, n[1] * n[2], 1, 1, 1);
    tenon_tensor *gathered = tenon_binary(graph, TENON_OP_GET_ROWS, table, list);
    return tenon_add(graph, a, tenon_reshape(graph, gathered, n[0], n[1], n[2], 1), destination);
}

/* x float -> x * scale + bias, which are both finite. */
static inline tenon_tensor *tenon_scale(tenon_graph *graph, tenon_tensor *x, float scale,
                                        float bias) {
    tenon_scale_params params = TENON_INIT(tenon_scale_params);
    params.scale = scale;
    params.bias = bias;
    return tenon_graph_op(graph, TENON_OP_SCALE, &params, &x, 1, NULL);
}

/* x float -> x limited to [low, high]. A NaN stays a NaN. */
static inline tenon_tensor *tenon_clamp(tenon_graph *graph, tenon_tensor *x, float low,
                                        float high) {
    tenon_clamp_params params = TENON_INIT(tenon_clamp_params);
    params.low = low;
    params.high = high;
    return tenon_graph_op(graph, TENON_OP_CLAMP, &params, &x, 1, NULL);
}

/* x [n, ...] float -> [1, ...] of a float `type`: each row's sum, or 0 for an empty row. */
static inline tenon_tensor *tenon_sum_rows_as(tenon_graph *graph, tenon_tensor *x, uint32_t type) {
    const int64_t *n = tenon_tensor_layout(x)->shape;
    tenon_operand layout = tenon_dense(type, 1, n[1], n[2], n[3]);
    return tenon_graph_op(graph, TENON_OP_SUM_ROWS, NULL, &x, 1,
                          tenon_graph_transient(graph, &layout));
}

/* x float -> [1] in x's type: the sum of all its values, or 0 if it has none. */
static inline tenon_tensor *tenon_sum(tenon_graph *graph, tenon_tensor *x) {
    const tenon_operand *from = tenon_tensor_layout(x);
    tenon_tensor *sums = tenon_sum_rows_as(graph, x, TENON_TYPE_F32);
    return tenon_sum_rows_as(graph, tenon_reshape(graph, sums, tenon_rows(from), 1, 1, 1),
                             from->type);
}

/* x [n, ...] float -> [1, ...] in x's type: each row's mean, or NaN for an empty row. */
static inline tenon_tensor *tenon_mean(tenon_graph *graph, tenon_tensor *x) {
    const tenon_operand *from = tenon_tensor_layout(x);
    tenon_tensor *sums = tenon_sum_rows_as(graph, x, TENON_TYPE_F32);
    tenon_tensor *means = tenon_transient_like(graph, sums, from->type);
    if (from->shape[0] == 0) {
        return tenon_fill(graph, means, NAN);
    }
    tenon_scale_params params = TENON_INIT(tenon_scale_params);
    params.scale = 1 / (float)from->shape[0];
    return tenon_graph_op(graph, TENON_OP_SCALE, &params, &sums, 1, means);
}

/* x [n, ...] float -> [n, ...] i32: each row's indices in TENON_ASCENDING or TENON_DESCENDING order
 * of their values. Equal values keep their order, and NaNs come last. */
static inline tenon_tensor *tenon_argsort(tenon_graph *graph, tenon_tensor *x, uint32_t order) {
    tenon_argsort_params params = TENON_INIT(tenon_argsort_params);
    params.order = order;
    params.count = (uint32_t)tenon_tensor_layout(x)->shape[0];
    return tenon_graph_op(graph, TENON_OP_ARGSORT, &params, &x, 1, NULL);
}

/* The first `count` indices, at most n, of a descending tenon_argsort: [count, ...] i32. */
static inline tenon_tensor *tenon_top_k(tenon_graph *graph, tenon_tensor *x, uint32_t count) {
    tenon_argsort_params params = TENON_INIT(tenon_argsort_params);
    params.order = TENON_DESCENDING;
    params.count = count;
    return tenon_graph_op(graph, TENON_OP_ARGSORT, &params, &x, 1, NULL);
}

/* x [n, ...] float, n above 0 -> [1, ...] i32: the first index of each row's largest number, or 0
 * if it has only NaNs. */
static inline tenon_tensor *tenon_argmax(tenon_graph *graph, tenon_tensor *x) {
    if (tenon_tensor_layout(x)->shape[0] == 0) {
        return tenon_graph_fail(graph, TENON_INVALID, "argmax needs rows that are not empty");
    }
    return tenon_top_k(graph, x, 1);
}

/* x [w, h, c, b] float -> x with each run of ceil(c / groups) channels of an image normalised as
 * one row is by NORM. The last run is shorter if `groups` does not divide c. */
static inline tenon_tensor *tenon_group_norm(tenon_graph *graph, tenon_tensor *x, uint32_t groups,
                                             float epsilon) {
    const tenon_operand *from = tenon_tensor_layout(x);
    if (groups == 0 || !tenon_type_is_float(from->type)) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "group_norm needs a float tensor and at least one group");
    }
    tenon_norm_params params = TENON_INIT(tenon_norm_params);
    params.epsilon = epsilon;
    const int64_t *n = from->shape;
    tenon_tensor *dense = tenon_dense_as(graph, x, from->type);
    tenon_tensor *result = tenon_transient_like(graph, x, from->type);
    int64_t run = n[2] ? (n[2] + groups - 1) / groups : 1;
    int64_t channel_bytes = tenon_row_bytes(from->type, n[0] * n[1]);
    const int64_t channels[] = {run, n[2] % run}, runs[] = {n[2] / run, 1};
    const int64_t first_channel[] = {0, n[2] / run * run};
    tenon_tensor *part = NULL;
    for (int i = 0; i < 2; i++) {
        tenon_operand layout = tenon_dense(from->type, n[0] * n[1] * channels[i], runs[i], n[3], 1);
        layout.strides[2] = n[2] * channel_bytes;
        uint64_t offset = (uint64_t)(first_channel[i] * channel_bytes);
        tenon_tensor *rows = tenon_graph_view(graph, dense, &layout, offset);
        part = tenon_graph_op(graph, TENON_OP_NORM, &params, &rows, 1,
                              tenon_graph_view(graph, result, &layout, offset));
    }
    return part ? result : NULL;
}

/* a [m, k, a2, a3] numeric, b [n, k, b2, b3] float -> [m, n, b2, b3] f32: the sum of the outer
 * products of their k rows, or zeros if k is 0. Batches are shared as by MATMUL. */
static inline tenon_tensor *tenon_outer_product(tenon_graph *graph, tenon_tensor *a,
                                                tenon_tensor *b) {
    const tenon_operand *left = tenon_tensor_layout(a), *right = tenon_tensor_layout(b);
    if (tenon_type_is_integer(left->type) || !tenon_type_is_float(right->type) ||
        left->shape[1] != right->shape[1]) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "outer_product needs a numeric and a float tensor with as many rows");
    }
    tenon_tensor *decoded =
        tenon_type_is_float(left->type) ? a : tenon_dense_as(graph, a, TENON_TYPE_F32);
    tenon_tensor *w = tenon_dense_as(graph, tenon_transpose(graph, decoded), TENON_TYPE_F32);
    tenon_tensor *x = tenon_dense_as(graph, tenon_transpose(graph, b), TENON_TYPE_F32);
    return tenon_binary(graph, TENON_OP_MATMUL, w, x);
}

#endif
