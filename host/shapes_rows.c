/* Shape rules of the ops that work on whole rows. */
#include "shape_checks.h"

#include <math.h>

const char *shape_norm(const tenon_node *node, tenon_operand *result) {
    const tenon_norm_params *params = node->params;
    REQUIRE(params->epsilon >= 0 && isfinite(params->epsilon), "epsilon is negative or not finite");
    return shape_unary(node, result);
}

const char *check_mask_and_sinks(const tenon_operand *scores, const tenon_operand *mask,
                                 const tenon_operand *sinks) {
    REQUIRE(!mask || (is_float(mask) && mask->shape[0] == scores->shape[0] &&
                      mask->shape[1] == scores->shape[1] && batches_divide(mask, scores)),
            "the mask is not float, or does not fit the scores");
    REQUIRE(!sinks || is_vector(sinks, TENON_TYPE_F32, scores->shape[2]),
            "the sinks are not one f32 for each head");
    return NULL;
}

const char *shape_softmax(const tenon_node *node, tenon_operand *result) {
    const tenon_softmax_params *params = node->params;
    REQUIRE(is_float(result), "the input is not float");
    REQUIRE(isfinite(params->scale) && isfinite(params->max_bias), "a parameter is not finite");
    return check_mask_and_sinks(result, node->inputs[1], node->inputs[2]);
}

static const char *check_sections(const tenon_node *node, int64_t length) {
    const tenon_rope_params *params = node->params;
    const uint32_t arrangements = TENON_ROPE_INTERLEAVED | TENON_ROPE_AXIAL;
    const tenon_operand *positions = node->inputs[1];
    int64_t pairs = 0;
    for (int i = 0; i < TENON_ROPE_SECTIONS; i++) {
        pairs += params->sections[i];
    }
    REQUIRE(params->flags < 2 * TENON_ROPE_AXIAL, "a flag is unknown");
    REQUIRE((params->flags & arrangements) != arrangements, "axial sections cannot be interleaved");
    REQUIRE(pairs || !(params->flags & arrangements), "a flag needs sections");
    REQUIRE(pairs <= length, "the sections have more pairs than a row has values");
    REQUIRE(positions->type == TENON_TYPE_I32 && has_shape(positions, node->inputs[0]->shape[2],
                                                           pairs ? TENON_ROPE_SECTIONS : 1, 1, 1),
            pairs ? "the positions are not one i32 for each token and section"
                  : "the positions are not one i32 for each token");
    return NULL;
}

const char *shape_rope(const tenon_node *node, tenon_operand *result) {
    const tenon_rope_params *params = node->params;
    const tenon_operand *factors = node->inputs[2];
    REQUIRE(params->pairing <= TENON_ROPE_HALVES, "the pairing is unknown");
    REQUIRE(params->dimensions % 2 == 0 &&
                (int64_t)params->offset + params->dimensions <= result->shape[0],
            "the rotated dimensions are odd, or more than a row has");
    REQUIRE(params->base > 0 && params->frequency_scale > 0 && params->magnitude > 0,
            "the base, frequency scale or magnitude is not positive");
    REQUIRE(isfinite(params->base + params->frequency_scale + params->magnitude + params->yarn_mix),
            "a parameter is not finite");
    REQUIRE(params->yarn_mix == 0 || (params->yarn_beta_fast > 0 && params->yarn_beta_slow > 0 &&
                                      params->yarn_context > 0 && params->base > 1),
            "YaRN needs its betas, its context and a base above 1");
    const char *fault = check_sections(node, result->shape[0]);
    REQUIRE(!fault, fault);
    REQUIRE(!factors || is_vector(factors, TENON_TYPE_F32, params->dimensions / 2),
            "the factors are not one f32 for each pair");
    return shape_unary(node, result);
}

const char *shape_hadamard(const tenon_node *node, tenon_operand *result) {
    REQUIRE((result->shape[0] & (result->shape[0] - 1)) == 0,
            "the row length is not a power of two");
    return shape_unary(node, result);
}

const char *shape_sinkhorn(const tenon_node *node, tenon_operand *result) {
    const tenon_sinkhorn_params *params = node->params;
    REQUIRE(result->shape[0] == result->shape[1], "the matrices are not square");
    REQUIRE(params->rounds >= 1 && params->rounds <= 1024, "the rounds are not 1 to 1,024");
    REQUIRE(params->epsilon >= 0 && isfinite(params->epsilon), "epsilon is negative or not finite");
    return shape_unary(node, result);
}

const char *shape_reduction(const tenon_node *node, tenon_operand *result) {
    result->shape[0] = 1;
    return shape_unary(node, result);
}

const char *shape_argsort(const tenon_node *node, tenon_operand *result) {
    const tenon_argsort_params *params = node->params;
    REQUIRE(params->order <= TENON_DESCENDING, "the order is unknown");
    REQUIRE(params->count <= result->shape[0], "the count is more than a row has");
    REQUIRE(result->shape[0] <= INT32_MAX, "a row is too long for i32 indices");
    result->type = TENON_TYPE_I32;
    result->shape[0] = params->count;
    return shape_unary(node, result);
}
