#include "op_rules.h"

#include "common.h"
#include "layout.h"
#include "shape_rules.h"

#include <strings.h>
#include <tenon/context.h>

#define UNARY(name)                                                                                \
    { name, shape_unary, 1, 1, .in_place = 1 }
#define UNARY_1_1(name)                                                                            \
    { name, shape_unary, 1, 1, .in_place = 1, .since_minor = 1 }
#define BINARY(name)                                                                               \
    { name, shape_binary, 2, 2, .in_place = 3 }
#define GATED(name)                                                                                \
    { name, shape_gated, 2, 2, .in_place = 3 }
#define NORM(name)                                                                                 \
    { name, shape_norm, 1, 1, .in_place = 1, .params_size = sizeof(tenon_norm_params) }
#define WINDOW(name, rule, inputs, op_flags)                                                       \
    { name, rule, inputs, inputs, .flags = (op_flags), .params_size = sizeof(tenon_window_params) }
#define ATTENTION_BACK(name)                                                                       \
    {                                                                                              \
        name, shape_attention_back, 4, 6, .flags = OP_HEAVY | OP_HAS_CELLS,                        \
                                          .params_size = sizeof(tenon_attention_params)            \
    }

/* The op's parameters from `field` on came with 1.1. */
#define GROWN_AT(type, field)                                                                      \
    .params_size = sizeof(type), .growth = (const struct params_growth[]) {                        \
        {1, offsetof(type, field)}, {                                                              \
            0                                                                                      \
        }                                                                                          \
    }

static const struct op_rule rules[] = {
    [TENON_OP_CUSTOM] = {"custom", shape_custom, 0, TENON_MAX_INPUTS,
                         .flags = OP_NEEDS_DESTINATION | OP_KEEPS_DESTINATION,
                         .params_size = sizeof(tenon_custom_params)},
    [TENON_OP_COPY] = {"copy", shape_copy, 1, 1, .in_place = 0},
    [TENON_OP_GET_ROWS] = {"get_rows", shape_get_rows, 2, 2, .flags = OP_MAY_LACK_PARAMS,
                           GROWN_AT(tenon_index_params, flags)},
    [TENON_OP_SET_ROWS] = {"set_rows", shape_set_rows, 2, 2,
                           .flags = OP_NEEDS_DESTINATION | OP_KEEPS_DESTINATION},
    [TENON_OP_FILL] = {"fill", shape_fill, 0, 0, .flags = OP_NEEDS_DESTINATION,
                       GROWN_AT(tenon_fill_params, step)},
    [TENON_OP_REPEAT] = {"repeat", shape_repeat, 1, 1, .flags = OP_NEEDS_DESTINATION},
    [TENON_OP_DIAGONAL_MASK] = {"diagonal_mask", shape_unary, 1, 1, .in_place = 1,
                                .params_size = sizeof(tenon_diagonal_mask_params)},
    [TENON_OP_GET_RELATIVE] = {"get_relative", shape_get_relative, 1, 1, .in_place = 0},
    [TENON_OP_SPARSE_MASK] = {"sparse_mask", shape_sparse_mask, 2, 5, .since_minor = 1},
    [TENON_OP_ENCODE] = {"encode", shape_encode, 1, 4, .flags = OP_NEEDS_DESTINATION,
                         .since_minor = 1},
    [TENON_OP_ADD] = BINARY("add"),
    [TENON_OP_SUB] = BINARY("sub"),
    [TENON_OP_MUL] = BINARY("mul"),
    [TENON_OP_DIV] = BINARY("div"),
    [TENON_OP_SCALE] = {"scale", shape_scale, 1, 1, .in_place = 1,
                        .params_size = sizeof(tenon_scale_params)},
    [TENON_OP_CLAMP] = {"clamp", shape_clamp, 1, 1, .in_place = 1,
                        .params_size = sizeof(tenon_clamp_params)},
    [TENON_OP_LEAKY_RELU] = {"leaky_relu", shape_leaky_relu, 1, 1, .in_place = 1,
                             .params_size = sizeof(tenon_leaky_relu_params)},
    [TENON_OP_XIELU] = {"xielu", shape_xielu, 1, 1, .in_place = 1,
                        .params_size = sizeof(tenon_xielu_params), .since_minor = 1},
    [TENON_OP_SILU] = UNARY("silu"),
    [TENON_OP_GELU] = UNARY("gelu"),
    [TENON_OP_GELU_ERF] = UNARY("gelu_erf"),
    [TENON_OP_GELU_QUICK] = UNARY("gelu_quick"),
    [TENON_OP_RELU] = UNARY("relu"),
    [TENON_OP_ELU] = UNARY("elu"),
    [TENON_OP_SIGMOID] = UNARY("sigmoid"),
    [TENON_OP_HARDSIGMOID] = UNARY("hardsigmoid"),
    [TENON_OP_HARDSWISH] = UNARY("hardswish"),
    [TENON_OP_TANH] = UNARY("tanh"),
    [TENON_OP_ABS] = UNARY("abs"),
    [TENON_OP_SGN] = UNARY("sgn"),
    [TENON_OP_NEG] = UNARY("neg"),
    [TENON_OP_STEP] = UNARY("step"),
    [TENON_OP_SQR] = UNARY("sqr"),
    [TENON_OP_SQRT] = UNARY("sqrt"),
    [TENON_OP_LOG] = UNARY("log"),
    [TENON_OP_EXP] = UNARY("exp"),
    [TENON_OP_SIN] = UNARY("sin"),
    [TENON_OP_COS] = UNARY("cos"),
    [TENON_OP_SOFTPLUS] = UNARY_1_1("softplus"),
    [TENON_OP_EXPM1] = UNARY_1_1("expm1"),
    [TENON_OP_FLOOR] = UNARY_1_1("floor"),
    [TENON_OP_CEIL] = UNARY_1_1("ceil"),
    [TENON_OP_ROUND] = UNARY_1_1("round"),
    [TENON_OP_TRUNC] = UNARY_1_1("trunc"),
    [TENON_OP_SWIGLU] = GATED("swiglu"),
    [TENON_OP_GEGLU] = GATED("geglu"),
    [TENON_OP_GEGLU_ERF] = GATED("geglu_erf"),
    [TENON_OP_GEGLU_QUICK] = GATED("geglu_quick"),
    [TENON_OP_REGLU] = GATED("reglu"),
    [TENON_OP_CLAMPED_SWIGLU] = {"clamped_swiglu", shape_clamped_swiglu, 2, 2, .in_place = 3,
                                 GROWN_AT(tenon_clamped_swiglu_params, flags)},
    [TENON_OP_NORM] = NORM("norm"),
    [TENON_OP_RMS_NORM] = NORM("rms_norm"),
    [TENON_OP_L2_NORM] = NORM("l2_norm"),
    [TENON_OP_SOFTMAX] = {"softmax", shape_softmax, 1, 3, .in_place = 1,
                          .params_size = sizeof(tenon_softmax_params)},
    [TENON_OP_LOG_SOFTMAX] = UNARY("log_softmax"),
    [TENON_OP_ROPE] = {"rope", shape_rope, 2, 3, .in_place = 1, GROWN_AT(tenon_rope_params, flags)},
    [TENON_OP_HADAMARD] = {"hadamard", shape_hadamard, 1, 1, .in_place = 1},
    [TENON_OP_CUMSUM] = UNARY_1_1("cumsum"),
    [TENON_OP_SINKHORN] = {"sinkhorn", shape_sinkhorn, 1, 1,
                           .params_size = sizeof(tenon_sinkhorn_params), .since_minor = 1},
    [TENON_OP_SUM_ROWS] = {"sum_rows", shape_reduction, 1, 1, .in_place = 0},
    [TENON_OP_MAX_ROWS] = {"max_rows", shape_reduction, 1, 1, .in_place = 0},
    [TENON_OP_ARGSORT] = {"argsort", shape_argsort, 1, 1, .in_place = 0,
                          .params_size = sizeof(tenon_argsort_params)},
    [TENON_OP_MATMUL] = {"matmul", shape_matmul, 2, 2, .flags = OP_HEAVY},
    [TENON_OP_MATMUL_ID] = {"matmul_id", shape_matmul_id, 3, 3,
                            .flags = OP_HEAVY | OP_MAY_LACK_PARAMS,
                            GROWN_AT(tenon_index_params, flags)},
    [TENON_OP_MIX_ROWS] = {"mix_rows", shape_mix_rows, 2, 3, .since_minor = 1},
    [TENON_OP_ATTENTION] = {"attention", shape_attention, 3, 5, .flags = OP_HEAVY | OP_HAS_CELLS,
                            .params_size = sizeof(tenon_attention_params)},
    [TENON_OP_PAGED_ATTENTION] = {"paged_attention", shape_paged_attention, 3, 7, .flags = OP_HEAVY,
                                  .params_size = sizeof(tenon_attention_params), .since_minor = 1},
    [TENON_OP_KEY_SCORES] = {"key_scores", shape_key_scores, 3, 4, .flags = OP_HEAVY,
                             .since_minor = 1},
    [TENON_OP_IM2COL] = WINDOW("im2col", shape_im2col, 1, 0),
    [TENON_OP_CONV_2D] = WINDOW("conv_2d", shape_conv_2d, 2, 0),
    [TENON_OP_CONV_TRANSPOSE_2D] = WINDOW("conv_transpose_2d", shape_conv_transpose_2d, 2, 0),
    [TENON_OP_MAX_POOL] = WINDOW("max_pool", shape_pool, 1, 0),
    [TENON_OP_MEAN_POOL] = WINDOW("mean_pool", shape_pool, 1, 0),
    [TENON_OP_RESIZE] = {"resize", shape_resize, 1, 1, .flags = OP_NEEDS_DESTINATION,
                         .params_size = sizeof(tenon_resize_params), .since_minor = 1},
    [TENON_OP_SSM_SCAN] = {"ssm_scan", shape_ssm_scan, 7, 7, .flags = OP_MAY_LACK_PARAMS,
                           GROWN_AT(tenon_recurrence_params, snapshots)},
    [TENON_OP_RWKV_WKV6] = {"rwkv_wkv6", shape_rwkv_wkv6, 6, 6, .in_place = 0},
    [TENON_OP_GATED_DELTA] = {"gated_delta", shape_gated_delta, 6, 6, .flags = OP_MAY_LACK_PARAMS,
                              .params_size = sizeof(tenon_recurrence_params), .since_minor = 1},
    [TENON_OP_RWKV_WKV7] = {"rwkv_wkv7", shape_rwkv_wkv7, 7, 7, .since_minor = 1},
    [TENON_OP_SILU_BACK] = GATED("silu_back"),
    [TENON_OP_GET_ROWS_BACK] = {"get_rows_back", shape_get_rows_back, 2, 2,
                                .flags = OP_NEEDS_DESTINATION},
    [TENON_OP_IM2COL_BACK] = WINDOW("im2col_back", shape_im2col_back, 1, OP_NEEDS_DESTINATION),
    [TENON_OP_ATTENTION_BACK_Q] = ATTENTION_BACK("attention_back_q"),
    [TENON_OP_ATTENTION_BACK_K] = ATTENTION_BACK("attention_back_k"),
    [TENON_OP_ATTENTION_BACK_V] = ATTENTION_BACK("attention_back_v"),
};

const struct op_rule *op_rule(uint32_t op) {
    return op < COUNT(rules) && rules[op].name ? &rules[op] : NULL;
}

const char *tenon_op_name(uint32_t op) {
    return op < COUNT(rules) ? rules[op].name : NULL;
}

uint32_t op_from_name(const char *name) {
    for (uint32_t op = 0; op < COUNT(rules); op++) {
        if (rules[op].name && strcasecmp(name, rules[op].name) == 0) {
            return op;
        }
    }
    return 0;
}

const char *node_op_name(const tenon_node *node) {
    const tenon_custom_params *custom = node->params;
    return node->op == TENON_OP_CUSTOM ? custom->name : rules[node->op].name;
}

static bool any_set(const void *params, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) {
        if (((const char *)params)[i]) {
            return true;
        }
    }
    return false;
}

uint32_t node_oldest_minor(const struct op_rule *rule, const tenon_node *node) {
    uint32_t minor = rule->since_minor;
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_operand *x = i < node->input_count ? node->inputs[i] : node->output;
        if (x && x->type >= TENON_TYPE_Q1_0) {
            minor = (uint32_t)max_u64(minor, 1);
        }
    }
    return minor;
}

uint32_t params_oldest_minor(const struct op_rule *rule, const void *params) {
    uint32_t minor = 0;
    for (const struct params_growth *step = rule->growth; params && step && step->minor; step++) {
        if (any_set(params, step->offset, rule->params_size)) {
            minor = step->minor;
        }
    }
    return minor;
}

static const char *check_params(const struct op_rule *rule, const void *params,
                                struct checked_node *checked) {
    uint32_t size = params ? *(const uint32_t *)params : 0;
    if (params && any_set(params, (uint32_t)max_u64(rule->params_size, sizeof size), size)) {
        return "it sets a parameter that this library does not know";
    }
    if (rule->flags & OP_MAY_LACK_PARAMS && !(params && any_set(params, sizeof size, size))) {
        return params && size < sizeof size ? "the size of its parameters is not set" : NULL;
    }
    if (rule->params_size) {
        if (size <= sizeof size) {
            return "its parameters are missing, or their size is not set";
        }
        tenon_read_sized(checked->params, rule->params_size, params);
        checked->node.params = checked->params;
    }
    return NULL;
}

static const char *check_inputs(const struct op_rule *rule, const tenon_node *node,
                                struct checked_node *checked) {
    if (node->input_count > rule->inputs) {
        return "it has too many inputs";
    }
    for (uint32_t i = 0; i < TENON_MAX_INPUTS; i++) {
        checked->inputs[i] = i < node->input_count ? node->inputs[i] : NULL;
        if (!checked->inputs[i] && i < rule->required_inputs) {
            return "a required input is missing";
        }
    }
    checked->node.input_count = node->op == TENON_OP_CUSTOM ? node->input_count : rule->inputs;
    return NULL;
}

static const char *check_result(const struct op_rule *rule, struct checked_node *checked) {
    const tenon_operand *destination = checked->node.output;
    if (!destination && (rule->flags & OP_NEEDS_DESTINATION)) {
        return "it needs a destination";
    }
    tenon_operand result = *(rule->flags & OP_NEEDS_DESTINATION ? destination : checked->inputs[0]);
    const char *fault = rule->infer(&checked->node, &result);
    if (fault) {
        return fault;
    }
    const int64_t *shape = result.shape;
    result = tenon_dense(result.type, shape[0], shape[1], shape[2], shape[3]);
    fault = layout_read(&checked->result, &result);
    if (fault || !destination) {
        return fault;
    }
    if (!tenon_same_shape(destination, &result)) {
        return "the destination has another shape than the result";
    }
    if (destination->type != result.type &&
        !(tenon_type_is_float(destination->type) && tenon_type_is_float(result.type))) {
        return "the destination has another type than the result";
    }
    return layout_check_writable(destination);
}

const char *check_node(const tenon_node *node, struct checked_node *checked) {
    const struct op_rule *rule = op_rule(node->op);
    if (!rule) {
        return "the op is unknown";
    }
    checked->node = (tenon_node){.size = sizeof(tenon_node),
                                 .op = node->op,
                                 .name = node->name,
                                 .output = node->output,
                                 .inputs = checked->inputs};
    const char *fault = check_params(rule, node->params, checked);
    fault = fault ? fault : check_inputs(rule, node, checked);
    return fault ? fault : check_result(rule, checked);
}
