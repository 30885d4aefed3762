/* Shape rules of the matrix products and attention. */
#include "shape_checks.h"

#include <math.h>

static const char *check_factors(const tenon_operand *w, const tenon_operand *x) {
    REQUIRE(is_numeric(w) && is_float(x), "the weights are integers, or the columns are not float");
    REQUIRE(w->shape[0] == x->shape[0], "the row lengths differ");
    return NULL;
}

const char *shape_matmul(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *w = node->inputs[0], *x = node->inputs[1];
    REQUIRE(batches_divide(w, x), "the weights' batches do not divide the columns'");
    *result = tenon_dense(TENON_TYPE_F32, w->shape[1], x->shape[1], x->shape[2], x->shape[3]);
    return check_factors(w, x);
}

const char *shape_matmul_id(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *experts = node->inputs[0], *x = node->inputs[1], *ids = node->inputs[2];
    REQUIRE(experts->shape[3] == 1 && x->shape[3] == 1, "an input has a fourth dimension");
    REQUIRE(ids->type == TENON_TYPE_I32 && ids->shape[1] == x->shape[2] && ids->shape[2] == 1 &&
                ids->shape[3] == 1,
            "the ids are not one row of i32 for each token");
    REQUIRE(x->shape[1] == 1 || x->shape[1] == ids->shape[0],
            "a token has neither one column nor one for each id");
    *result = tenon_dense(TENON_TYPE_F32, experts->shape[1], ids->shape[0], ids->shape[1], 1);
    return check_factors(experts, x);
}

const char *shape_attention(const tenon_node *node, tenon_operand *result) {
    const tenon_attention_params *params = node->params;
    const tenon_operand *q = node->inputs[0], *k = node->inputs[1], *v = node->inputs[2];
    REQUIRE(!(params->flags & ~(uint32_t)(TENON_ATTENTION_CAUSAL | TENON_ATTENTION_VALID_LENGTH)),
            "a flag is unknown");
    REQUIRE(!params->window || (params->flags & TENON_ATTENTION_CAUSAL),
            "a window needs the causal flag");
    REQUIRE(isfinite(params->scale) && isfinite(params->max_bias) && isfinite(params->softcap),
            "a parameter is not finite");
    REQUIRE(is_float(q) && is_numeric(k) && is_numeric(v), "an input has the wrong kind of type");
    REQUIRE(q->shape[0] == k->shape[0], "the head sizes of queries and keys differ");
    REQUIRE(k->shape[1] == v->shape[1] && k->shape[2] == v->shape[2] && k->shape[3] == v->shape[3],
            "there is not one value for each key");
    REQUIRE(batches_divide(k, q), "the keys' heads or batches do not divide the queries'");
    tenon_operand scores = *q;
    scores.shape[0] = k->shape[1];
    result->type = TENON_TYPE_F32;
    result->shape[0] = v->shape[0];
    return check_mask_and_sinks(&scores, node->inputs[3], node->inputs[4]);
}
