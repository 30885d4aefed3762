#include "rule.h"

value value_of(const ggml_tensor *x) {
    if (!x) {
        return ABSENT;
    }
    tenon_operand layout = TENON_INIT(tenon_operand);
    layout.type = (uint32_t)x->type;
    for (int d = 0; d < TENON_RANK; d++) {
        layout.shape[d] = x->shape[d];
        layout.strides[d] = (int64_t)x->strides[d];
    }
    return (value){.layout = layout};
}

void refuse_if(translation *t, bool condition, const char *reason) {
    if (condition && !t->is_refused) {
        t->is_refused = true;
        tenon_error_format(t->why, "%s", reason);
    }
}

static void ask(translation *t, uint32_t op, const void *params, const value *out,
                const value *inputs, uint32_t count) {
    const tenon_operand *layouts[TENON_MAX_INPUTS];
    for (uint32_t i = 0; i < count; i++) {
        layouts[i] = is_present(inputs[i]) ? &inputs[i].layout : NULL;
    }
    tenon_node node = {sizeof node, op, tenon_op_name(op), params, &out->layout, layouts, count};
    tenon_bid bid = TENON_INIT(tenon_bid);
    tenon_device_report device = TENON_INIT(tenon_device_report);
    uint32_t index;
    if (t->is_refused || tenon_context_query(t->context, &node, &index, &bid, t->why) != TENON_OK) {
        t->is_refused = true;
    } else if (tenon_context_device(t->context, index, &device) == TENON_OK) {
        t->role = device.role;
        t->reference_nanoseconds += device.role == TENON_ROLE_REFERENCE ? bid.nanoseconds : 0;
    }
}

/* Plugins fuse a node with the next only if that reads the very same tensor. */
tenon_tensor *tensor_of(tenon_graph *graph, value x) {
    bool is_whole = x.offset == 0 && tenon_same_layout(&x.layout, tenon_tensor_layout(x.tensor));
    return is_whole || !x.tensor ? x.tensor
                                 : tenon_graph_view(graph, x.tensor, &x.layout, x.offset);
}

void emit(translation *t, uint32_t op, const void *params, value out, const value *inputs,
          uint32_t count) {
    if (!t->graph) {
        ask(t, op, params, &out, inputs, count);
        return;
    }
    tenon_tensor *tensors[TENON_MAX_INPUTS];
    for (uint32_t i = 0; i < count; i++) {
        tensors[i] = tensor_of(t->graph, inputs[i]);
    }
    tenon_graph_op(t->graph, op, params, tensors, count, tensor_of(t->graph, out));
    t->added += tenon_elements(&out.layout) > 0;
}

void emit_copy(translation *t, value to, value from) {
    emit(t, TENON_OP_COPY, NULL, to, &from, 1);
}

void emit_fill(translation *t, value to, float first, float step) {
    tenon_fill_params params = {sizeof params, first, step};
    emit(t, TENON_OP_FILL, &params, to, NULL, 0);
}

void emit_scale(translation *t, value to, value from, float scale) {
    tenon_scale_params params = {sizeof params, scale, 0};
    emit(t, TENON_OP_SCALE, &params, to, &from, 1);
}

void emit_alike(translation *t) {
    uint32_t count = 0;
    while (count < TENON_MAX_INPUTS && is_present(t->in[count])) {
        count++;
    }
    emit(t, t->op, NULL, t->out, t->in, count);
}

value temporary(translation *t, uint32_t type, int64_t n0, int64_t n1, int64_t n2, int64_t n3) {
    value made = {.layout = tenon_dense(type, n0, n1, n2, n3)};
    made.tensor = t->graph ? tenon_graph_transient(t->graph, &made.layout) : NULL;
    return made;
}

value temporary_like(translation *t, value x, uint32_t type) {
    const int64_t *n = x.layout.shape;
    return temporary(t, type, n[0], n[1], n[2], n[3]);
}

value dense_copy(translation *t, value x, uint32_t type) {
    value copy = temporary_like(t, x, type);
    emit_copy(t, copy, x);
    return copy;
}

value permuted(value x, int d0, int d1, int d2, int d3) {
    const int order[TENON_RANK] = {d0, d1, d2, d3};
    value view = x;
    for (int d = 0; d < TENON_RANK; d++) {
        view.layout.shape[d] = x.layout.shape[order[d]];
        view.layout.strides[d] = x.layout.strides[order[d]];
    }
    return view;
}

value sliced(value x, int dimension, int64_t start, int64_t count) {
    int64_t steps = dimension == 0 ? start / tenon_type(x.layout.type)->block_length : start;
    x.offset += (uint64_t)(steps * x.layout.strides[dimension]);
    x.layout.shape[dimension] = count;
    return x;
}

value stretched(value x, int dimension, int64_t count) {
    return x.layout.shape[dimension] == 1 && count != 1 ? restrided(x, dimension, count, 0) : x;
}

value restrided(value x, int dimension, int64_t count, int64_t stride) {
    x.layout.shape[dimension] = count;
    x.layout.strides[dimension] = stride;
    return x;
}

value reshaped(translation *t, value x, int64_t n0, int64_t n1, int64_t n2, int64_t n3) {
    refuse_if(t, !tenon_is_dense(&x.layout) || tenon_elements(&x.layout) != n0 * n1 * n2 * n3,
              "an operand is not dense, or has another size than the op needs");
    x.layout = tenon_dense(x.layout.type, n0, n1, n2, n3);
    return x;
}
