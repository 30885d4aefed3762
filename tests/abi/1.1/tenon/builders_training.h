/* Builders of a loss and of optimizer steps, which compute in f32. A step reads its settings from a
 * tensor, so one plan serves every step of a schedule. */
#ifndef TENON_BUILDERS_TRAINING_H
#define TENON_BUILDERS_TRAINING_H

#include <float.h>
#include <tenon/builders_rows.h>

/* Where each setting is in its f32 tensor. */
enum { TENON_SGD_RATE = 0, TENON_SGD_DECAY = 1, TENON_SGD_SETTINGS = 2 };
enum {
    TENON_ADAMW_RATE = 0,
    TENON_ADAMW_BETA1 = 1,
    TENON_ADAMW_BETA2 = 2,
    TENON_ADAMW_EPSILON = 3,
    TENON_ADAMW_DECAY = 4,
    TENON_ADAMW_CORRECTION1 = 5, /* 1 / (1 - beta1^t) in step t, counted from 1 */
    TENON_ADAMW_CORRECTION2 = 6, /* the same of beta2 */
    TENON_ADAMW_SETTINGS = 7
};

/* Whether both are float and of one shape. */
static inline int tenon_floats_match(const tenon_tensor *a, const tenon_tensor *b) {
    const tenon_operand *x = tenon_tensor_layout(a), *y = tenon_tensor_layout(b);
    return tenon_type_is_float(x->type) && tenon_type_is_float(y->type) && tenon_same_shape(x, y);
}

static inline int tenon_is_f32_vector(const tenon_tensor *x, int64_t length) {
    const tenon_operand *layout = tenon_tensor_layout(x);
    return layout->type == TENON_TYPE_F32 && layout->shape[0] == length && tenon_rows(layout) == 1;
}

/* logits and labels [classes, ...] float -> [1] f32: the mean over rows of -sum(labels *
 * LOG_SOFTMAX(logits)), or NaN if there are no rows. A logit of -infinity counts as -FLT_MAX, so
 * it costs nothing where its label is 0. */
static inline tenon_tensor *tenon_cross_entropy(tenon_graph *graph, tenon_tensor *logits,
                                                tenon_tensor *labels) {
    if (!tenon_floats_match(logits, labels)) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "cross_entropy needs float logits and labels of one shape");
    }
    tenon_tensor *logs =
        tenon_unary(graph, TENON_OP_LOG_SOFTMAX, tenon_dense_as(graph, logits, TENON_TYPE_F32));
    tenon_tensor *terms =
        tenon_binary(graph, TENON_OP_MUL, tenon_clamp(graph, logs, -FLT_MAX, 0), labels);
    tenon_tensor *sums = tenon_reshape(graph, tenon_unary(graph, TENON_OP_SUM_ROWS, terms),
                                       tenon_rows(tenon_tensor_layout(logits)), 1, 1, 1);
    return tenon_unary(graph, TENON_OP_NEG, tenon_mean(graph, sums));
}

/* grad [1] f32, the gradient at that loss, or null for 1 -> f32: the gradient at the logits. The
 * labels of a row need not sum to 1. */
static inline tenon_tensor *tenon_cross_entropy_back(tenon_graph *graph, tenon_tensor *grad,
                                                     tenon_tensor *logits, tenon_tensor *labels) {
    if (!tenon_floats_match(logits, labels) || (grad && !tenon_is_f32_vector(grad, 1))) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "cross_entropy_back needs one f32, and float logits and labels of one shape");
    }
    tenon_softmax_params params = TENON_INIT(tenon_softmax_params);
    params.scale = 1;
    tenon_tensor *x = tenon_graph_op(graph, TENON_OP_SOFTMAX, &params, &logits, 1,
                                     tenon_transient_like(graph, logits, TENON_TYPE_F32));
    x = tenon_binary(graph, TENON_OP_MUL, x, tenon_sum_rows_as(graph, labels, TENON_TYPE_F32));
    x = tenon_binary(graph, TENON_OP_SUB, x, labels);
    int64_t rows = tenon_rows(tenon_tensor_layout(logits));
    x = tenon_scale(graph, x, rows ? 1 / (float)rows : 0, 0);
    return grad ? tenon_binary(graph, TENON_OP_MUL, x, grad) : x;
}

/* weights = weights * (1 - rate * decay) - rate * direction, where they lie. `rate` and `decay`
 * are [1] f32. Returns the weights. */
static inline tenon_tensor *tenon_descend(tenon_graph *graph, tenon_tensor *weights,
                                          tenon_tensor *direction, tenon_tensor *rate,
                                          tenon_tensor *decay) {
    tenon_tensor *step = tenon_binary_into(graph, TENON_OP_MUL, weights, decay,
                                           tenon_transient_like(graph, weights, TENON_TYPE_F32));
    step = tenon_binary(graph, TENON_OP_ADD, step, direction);
    step = tenon_binary(graph, TENON_OP_MUL, step, rate);
    return tenon_binary_into(graph, TENON_OP_SUB, weights, step, weights);
}

/* average = average * beta + x * (1 - beta), where it lies; all f32, and `beta` [1]. */
static inline tenon_tensor *tenon_moving_average(tenon_graph *graph, tenon_tensor *average,
                                                 tenon_tensor *x, tenon_tensor *beta) {
    tenon_tensor *fresh = tenon_binary(graph, TENON_OP_MUL, x, tenon_scale(graph, beta, -1, 1));
    tenon_tensor *kept = tenon_binary(graph, TENON_OP_MUL, average, beta);
    return tenon_binary_into(graph, TENON_OP_ADD, kept, fresh, average);
}

/* One step of gradient descent with weight decay. Updates and returns `weights`, which are float,
 * as is `grad`, and of its shape. `settings` is [TENON_SGD_SETTINGS] f32. */
static inline tenon_tensor *tenon_sgd_step(tenon_graph *graph, tenon_tensor *weights,
                                           tenon_tensor *grad, tenon_tensor *settings) {
    if (!tenon_floats_match(weights, grad) || !tenon_is_f32_vector(settings, TENON_SGD_SETTINGS)) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "sgd_step needs float weights and gradients of one shape, and 2 f32 settings");
    }
    tenon_tensor *rate = tenon_slice(graph, settings, 0, TENON_SGD_RATE, 1);
    return tenon_descend(graph, weights, grad, rate,
                         tenon_slice(graph, settings, 0, TENON_SGD_DECAY, 1));
}

/* One step of AdamW, likewise, with `settings` [TENON_ADAMW_SETTINGS] f32. It also updates the
 * moving averages of the gradient and of its square: f32 in the weights' shape, and zero before
 * the first step. */
static inline tenon_tensor *tenon_adamw_step(tenon_graph *graph, tenon_tensor *weights,
                                             tenon_tensor *grad, tenon_tensor *mean,
                                             tenon_tensor *mean_square, tenon_tensor *settings) {
    if (!tenon_floats_match(weights, grad) ||
        !tenon_is_f32_vector(settings, TENON_ADAMW_SETTINGS)) {
        return tenon_graph_fail(
            graph, TENON_INVALID,
            "adamw_step needs float weights and gradients of one shape, and 7 f32 settings");
    }
    if (!tenon_floats_match(weights, mean) || tenon_tensor_layout(mean)->type != TENON_TYPE_F32 ||
        !tenon_floats_match(weights, mean_square) ||
        tenon_tensor_layout(mean_square)->type != TENON_TYPE_F32) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "adamw_step needs f32 averages in the weights' shape");
    }
    tenon_tensor *setting[TENON_ADAMW_SETTINGS];
    for (int i = 0; i < TENON_ADAMW_SETTINGS; i++) {
        setting[i] = tenon_slice(graph, settings, 0, i, 1);
    }
    tenon_tensor *g = tenon_dense_as(graph, grad, TENON_TYPE_F32);
    tenon_tensor *square = tenon_unary(graph, TENON_OP_SQR, g);
    tenon_moving_average(graph, mean, g, setting[TENON_ADAMW_BETA1]);
    tenon_moving_average(graph, mean_square, square, setting[TENON_ADAMW_BETA2]);
    tenon_tensor *spread =
        tenon_binary(graph, TENON_OP_MUL, mean_square, setting[TENON_ADAMW_CORRECTION2]);
    spread = tenon_unary(graph, TENON_OP_SQRT, spread);
    spread = tenon_binary(graph, TENON_OP_ADD, spread, setting[TENON_ADAMW_EPSILON]);
    tenon_tensor *direction =
        tenon_binary(graph, TENON_OP_MUL, mean, setting[TENON_ADAMW_CORRECTION1]);
    direction = tenon_binary(graph, TENON_OP_DIV, direction, spread);
    return tenon_descend(graph, weights, direction, setting[TENON_ADAMW_RATE],
                         setting[TENON_ADAMW_DECAY]);
}

#endif
