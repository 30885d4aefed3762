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
    REQUIRE(has_known_flags(node->params), "a flag is unknown");
    REQUIRE(experts->shape[3] == 1 && x->shape[3] == 1, "an input has a fourth dimension");
    REQUIRE(ids->type == TENON_TYPE_I32 && ids->shape[1] == x->shape[2] && ids->shape[2] == 1 &&
                ids->shape[3] == 1,
            "the ids are not one row of i32 for each token");
    REQUIRE(x->shape[1] == 1 || x->shape[1] == ids->shape[0],
            "a token has neither one column nor one for each id");
    *result = tenon_dense(TENON_TYPE_F32, experts->shape[1], ids->shape[0], ids->shape[1], 1);
    return check_factors(experts, x);
}

const char *shape_mix_rows(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *x = node->inputs[0], *weights = node->inputs[1], *base = node->inputs[2];
    REQUIRE(is_float(x) && is_float(weights) && (!base || is_float(base)), "an input is not float");
    REQUIRE(has_shape(weights, x->shape[1], weights->shape[1], x->shape[2], x->shape[3]),
            "the weights do not have one value for each row of each matrix");
    result->shape[1] = weights->shape[1];
    REQUIRE(!base || tenon_same_shape(base, result), "the base has another shape than the result");
    return NULL;
}

static const char *check_attention(const tenon_node *node, int64_t cells, tenon_operand *result) {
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
    scores.shape[0] = cells;
    result->type = TENON_TYPE_F32;
    result->shape[0] = v->shape[0];
    return check_mask_and_sinks(&scores, node->inputs[3], node->inputs[4]);
}

const char *shape_attention(const tenon_node *node, tenon_operand *result) {
    return check_attention(node, node->inputs[1]->shape[1], result);
}

const char *shape_paged_attention(const tenon_node *node, tenon_operand *result) {
    const tenon_attention_params *params = node->params;
    const tenon_operand *table = node->inputs[5], *lengths = node->inputs[6];
    int64_t sequences = node->inputs[0]->shape[3];
    REQUIRE(!(params->flags & TENON_ATTENTION_VALID_LENGTH),
            "its lengths are an input, not a flag");
    REQUIRE(node->inputs[1]->shape[3] == 1, "the cache has a fourth dimension");
    REQUIRE(table && table->type == TENON_TYPE_I32 &&
                has_shape(table, table->shape[0], sequences, 1, 1),
            "the table is missing, or is not one row of i32 for each sequence");
    REQUIRE(!lengths || is_vector(lengths, TENON_TYPE_I32, sequences),
            "the lengths are not one i32 for each sequence");
    return check_attention(node, table->shape[0], result);
}

const char *shape_key_scores(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *q = node->inputs[0], *k = node->inputs[1], *weights = node->inputs[2];
    REQUIRE(k->shape[2] == 1 && batches_divide(k, q),
            "the keys have several heads, or their batches do not divide the queries'");
    REQUIRE(is_float(weights) && has_shape(weights, q->shape[2], q->shape[1], 1, q->shape[3]),
            "the weights are not one float for each head and query");
    *result = tenon_dense(TENON_TYPE_F32, k->shape[1], q->shape[1], 1, q->shape[3]);
    const char *fault = check_factors(k, q);
    return fault ? fault : check_mask_and_sinks(result, node->inputs[3], NULL);
}
