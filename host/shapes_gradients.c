/* Shape rules of gradients: the forward op's rule holds, and `grad` has the shape that it gives. */
#include "shape_checks.h"

static const char *check_forward(shape_rule *rule, const tenon_node *node,
                                 const tenon_operand *const *inputs, const tenon_operand *grad) {
    tenon_operand result = *inputs[0];
    const char *fault = rule(&(tenon_node){.params = node->params, .inputs = inputs}, &result);
    REQUIRE(!fault, fault);
    REQUIRE(is_float(grad), "the gradient is not float");
    REQUIRE(tenon_same_shape(grad, &result),
            "the gradient does not have the shape of the forward op's result");
    return NULL;
}

const char *shape_get_rows_back(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *forward[] = {result, node->inputs[1]};
    REQUIRE(is_float(result), "the destination is not float");
    return check_forward(shape_get_rows, node, forward, node->inputs[0]);
}

const char *shape_attention_back(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *const *x = node->inputs;
    const tenon_operand *forward[] = {x[0], x[1], x[2], x[4], x[5]};
    *result = *x[node->op - TENON_OP_ATTENTION_BACK_Q];
    result->type = TENON_TYPE_F32;
    return check_forward(shape_attention, node, forward, x[3]);
}
