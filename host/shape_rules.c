#include "shape_rules.h"

#include <math.h>

/* Returns `fault` from the rule unless `condition` holds. */
#define REQUIRE(condition, fault)                                                                  \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return (fault);                                                                        \
        }                                                                                          \
    } while (0)

static bool is_float(const tenon_operand *x) {
    return tenon_type_is_float(x->type);
}

static bool is_numeric(const tenon_operand *x) {
    return !tenon_type_is_integer(x->type);
}

static bool is_index(const tenon_operand *x) {
    return x->type == TENON_TYPE_I32 || x->type == TENON_TYPE_I64;
}

static bool is_vector(const tenon_operand *x, uint32_t type, int64_t length) {
    return x->type == type && x->shape[0] == length && tenon_rows(x) == 1;
}

static bool divides(int64_t part, int64_t whole) {
    return whole == 0 || (part > 0 && whole % part == 0);
}

static bool batches_divide(const tenon_operand *part, const tenon_operand *whole) {
    return divides(part->shape[2], whole->shape[2]) && divides(part->shape[3], whole->shape[3]);
}

const char *shape_custom(const tenon_node *node, tenon_operand *result) {
    (void)result;
    const tenon_custom_params *params = node->params;
    REQUIRE(params->name && strchr(params->name, '.'), "its name is not vendor.op");
    REQUIRE(params->data || !params->data_bytes, "its data is missing");
    return NULL;
}

const char *shape_copy(const tenon_node *node, tenon_operand *result) {
    if (node->output) {
        result->type = node->output->type;
        REQUIRE(tenon_same_shape(result, node->output), "the shapes differ");
    }
    return NULL;
}

const char *shape_get_rows(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *table = node->inputs[0], *indices = node->inputs[1];
    REQUIRE(is_index(indices), "the indices are not i32 or i64");
    REQUIRE(indices->shape[1] == table->shape[2] && indices->shape[2] == table->shape[3] &&
                indices->shape[3] == 1,
            "the batches of the indices and the table differ");
    result->type = is_numeric(table) ? TENON_TYPE_F32 : table->type;
    result->shape[1] = indices->shape[0];
    return NULL;
}

const char *shape_set_rows(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *rows = node->inputs[0], *indices = node->inputs[1];
    REQUIRE(is_float(rows) && is_numeric(result), "the rows or the destination are integers");
    REQUIRE(is_index(indices), "the indices are not i32 or i64");
    REQUIRE(rows->shape[0] == result->shape[0] && rows->shape[2] == result->shape[2] &&
                rows->shape[3] == result->shape[3],
            "the rows do not fit the destination");
    REQUIRE(indices->shape[0] == rows->shape[1] && divides(indices->shape[1], rows->shape[2]) &&
                divides(indices->shape[2], rows->shape[3]) && indices->shape[3] == 1,
            "there is not one index for each row");
    return NULL;
}

const char *shape_unary(const tenon_node *node, tenon_operand *result) {
    (void)result;
    REQUIRE(is_float(node->inputs[0]), "the input is not float");
    return NULL;
}

const char *shape_binary(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *b = node->inputs[1];
    REQUIRE(is_float(result) && is_float(b), "an input is not float");
    for (int d = 0; d < TENON_RANK; d++) {
        REQUIRE(divides(b->shape[d], result->shape[d]),
                "the second input does not repeat to fill the first");
    }
    return NULL;
}

const char *shape_gated(const tenon_node *node, tenon_operand *result) {
    REQUIRE(tenon_same_shape(node->inputs[1], result), "the shapes differ");
    return shape_binary(node, result);
}

const char *shape_norm(const tenon_node *node, tenon_operand *result) {
    const tenon_norm_params *params = node->params;
    REQUIRE(params->epsilon >= 0 && isfinite(params->epsilon), "epsilon is negative or not finite");
    return shape_unary(node, result);
}

/* `scores` is the shape [keys, queries, heads, batches]. */
static const char *check_mask_and_sinks(const tenon_operand *scores, const tenon_operand *mask,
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

const char *shape_rope(const tenon_node *node, tenon_operand *result) {
    const tenon_rope_params *params = node->params;
    const tenon_operand *factors = node->inputs[2];
    REQUIRE(params->pairing <= TENON_ROPE_HALVES, "the pairing is unknown");
    REQUIRE(params->dimensions % 2 == 0 && params->dimensions <= result->shape[0],
            "the rotated dimensions are odd, or more than a row has");
    REQUIRE(params->base > 0 && params->frequency_scale > 0 && params->magnitude > 0,
            "the base, frequency scale or magnitude is not positive");
    REQUIRE(isfinite(params->base + params->frequency_scale + params->magnitude + params->yarn_mix),
            "a parameter is not finite");
    REQUIRE(params->yarn_mix == 0 || (params->yarn_beta_fast > 0 && params->yarn_beta_slow > 0 &&
                                      params->yarn_context > 0 && params->base > 1),
            "YaRN needs its betas, its context and a base above 1");
    REQUIRE(is_vector(node->inputs[1], TENON_TYPE_I32, result->shape[2]),
            "the positions are not one i32 for each token");
    REQUIRE(!factors || is_vector(factors, TENON_TYPE_F32, params->dimensions / 2),
            "the factors are not one f32 for each pair");
    return shape_unary(node, result);
}

const char *shape_matmul(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *w = node->inputs[0], *x = node->inputs[1];
    REQUIRE(is_numeric(w) && is_float(x), "the weights are integers, or the columns are not float");
    REQUIRE(w->shape[0] == x->shape[0], "the row lengths differ");
    REQUIRE(batches_divide(w, x), "the weights' batches do not divide the columns'");
    *result = tenon_dense(TENON_TYPE_F32, w->shape[1], x->shape[1], x->shape[2], x->shape[3]);
    return NULL;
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
