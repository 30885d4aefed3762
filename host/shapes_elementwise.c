/* Shape rules of the elementwise ops. */
#include "shape_checks.h"

#include <math.h>

const char *shape_unary(const tenon_node *node, tenon_operand *result) {
    (void)result;
    REQUIRE(is_float(node->inputs[0]), "the input is not float");
    return NULL;
}

const char *shape_binary(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *b = node->inputs[1];
    REQUIRE(is_float(result) && is_float(b), "an input is not float");
    REQUIRE(repeats_to_fill(b, result), "the second input does not repeat to fill the first");
    return NULL;
}

const char *shape_scale(const tenon_node *node, tenon_operand *result) {
    const tenon_scale_params *params = node->params;
    REQUIRE(isfinite(params->scale) && isfinite(params->bias), "a parameter is not finite");
    return shape_unary(node, result);
}

const char *shape_clamp(const tenon_node *node, tenon_operand *result) {
    const tenon_clamp_params *params = node->params;
    REQUIRE(params->low <= params->high, "the low limit is above the high one, or one is NaN");
    return shape_unary(node, result);
}

const char *shape_leaky_relu(const tenon_node *node, tenon_operand *result) {
    const tenon_leaky_relu_params *params = node->params;
    REQUIRE(isfinite(params->slope), "the slope is not finite");
    return shape_unary(node, result);
}

const char *shape_xielu(const tenon_node *node, tenon_operand *result) {
    const tenon_xielu_params *params = node->params;
    REQUIRE(isfinite(params->slope) && isfinite(params->above) && isfinite(params->below) &&
                isfinite(params->epsilon),
            "a parameter is not finite");
    return shape_unary(node, result);
}

const char *shape_gated(const tenon_node *node, tenon_operand *result) {
    REQUIRE(tenon_same_shape(node->inputs[1], result), "the shapes differ");
    return shape_binary(node, result);
}

const char *shape_clamped_swiglu(const tenon_node *node, tenon_operand *result) {
    const tenon_clamped_swiglu_params *params = node->params;
    REQUIRE(params->alpha > 0 && isfinite(params->alpha), "alpha is not positive and finite");
    REQUIRE(params->limit >= 0, "the limit is negative or NaN");
    REQUIRE(params->flags <= TENON_SWIGLU_NO_BIAS, "a flag is unknown");
    return shape_gated(node, result);
}
