/* Shape rules of the recurrences. */
#include "shape_checks.h"

static bool all_f32(const tenon_node *node, int count) {
    for (int i = 0; i < count; i++) {
        if (node->inputs[i]->type != TENON_TYPE_F32) {
            return false;
        }
    }
    return true;
}

/* A result for each value of `x`, and then a state and its snapshots for each sequence. */
static const char *lay_out_run(const tenon_recurrence_params *params, const tenon_operand *x,
                               const tenon_operand *states, int64_t sequences,
                               tenon_operand *result) {
    int64_t snapshots = params ? params->snapshots : 0;
    REQUIRE(!snapshots || snapshots < x->shape[2], "the snapshots are not fewer than the tokens");
    int64_t count = states->shape[0] * states->shape[1] * states->shape[2];
    REQUIRE(!__builtin_mul_overflow(count, sequences, &count) &&
                !__builtin_mul_overflow(count, 1 + snapshots, &count) &&
                !__builtin_add_overflow(count, tenon_elements(x), &count),
            "the tensor is too large");
    *result = tenon_dense(TENON_TYPE_F32, count, 1, 1, 1);
    return NULL;
}

const char *shape_ssm_scan(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *states = node->inputs[0], *x = node->inputs[1], *a = node->inputs[3],
                        *b = node->inputs[4];
    int64_t size = states->shape[0], heads = x->shape[1], tokens = x->shape[2],
            sequences = x->shape[3];
    REQUIRE(all_f32(node, 6), "an input other than the ids is not f32");
    REQUIRE(states->shape[1] == x->shape[0] && states->shape[2] == heads,
            "the states and x differ in their heads or head size");
    REQUIRE(has_shape(node->inputs[2], heads, tokens, sequences, 1),
            "dt is not one value for each head and token");
    REQUIRE(has_shape(a, 1, heads, 1, 1) || has_shape(a, size, heads, 1, 1),
            "a is not one value or one state row for each head");
    REQUIRE(has_shape(b, size, b->shape[1], tokens, sequences) &&
                tenon_same_shape(b, node->inputs[5]),
            "b and c are not one state row for each group and token");
    REQUIRE(divides(b->shape[1], heads), "the groups do not divide the heads");
    REQUIRE(is_vector(node->inputs[6], TENON_TYPE_I32, sequences),
            "the ids are not one i32 for each sequence");
    return lay_out_run(node->params, x, states, sequences, result);
}

/* `rows` has a bit for each input that is a row for each head and token. The states come last. */
static const char *check_rwkv(const tenon_node *node, uint32_t rows, tenon_operand *result) {
    const tenon_operand *x = node->inputs[0], *states = node->inputs[node->input_count - 1];
    int64_t size = x->shape[0], heads = x->shape[1], sequences = states->shape[3];
    REQUIRE(all_f32(node, (int)node->input_count), "an input is not f32");
    for (uint32_t i = 0; i < node->input_count; i++) {
        REQUIRE(!(rows >> i & 1) || has_shape(node->inputs[i], size, heads, x->shape[2], 1),
                "the tokens' inputs are not all [head size, heads, tokens]");
    }
    REQUIRE(has_shape(states, size, size, heads, sequences),
            "the states are not one square for each head");
    REQUIRE(divides(sequences, x->shape[2]), "the sequences do not divide the tokens");
    return lay_out_run(NULL, x, states, sequences, result);
}

const char *shape_rwkv_wkv6(const tenon_node *node, tenon_operand *result) {
    const int64_t *n = node->inputs[0]->shape;
    const char *fault = check_rwkv(node, 0x17, result);
    REQUIRE(!fault, fault);
    REQUIRE(has_shape(node->inputs[3], n[0], n[1], 1, 1), "first is not one row for each head");
    return NULL;
}

const char *shape_rwkv_wkv7(const tenon_node *node, tenon_operand *result) {
    return check_rwkv(node, 0x3f, result);
}

const char *shape_gated_delta(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *q = node->inputs[0], *v = node->inputs[2], *gate = node->inputs[3],
                        *states = node->inputs[5];
    int64_t size = q->shape[0], heads = v->shape[1], tokens = v->shape[2], sequences = v->shape[3];
    REQUIRE(all_f32(node, 6), "an input is not f32");
    REQUIRE(size > 0, "the keys are empty");
    REQUIRE(tenon_same_shape(q, node->inputs[1]) && q->shape[2] == tokens,
            "q and k are not both one row for each group and token");
    REQUIRE(divides(q->shape[1], heads) && divides(q->shape[3], sequences),
            "the keys' groups or batches do not divide the values'");
    REQUIRE(has_shape(gate, gate->shape[0] == 1 ? 1 : size, heads, tokens, sequences),
            "the gate is not one value or one state row for each head and token");
    REQUIRE(has_shape(node->inputs[4], 1, heads, tokens, sequences),
            "beta is not one value for each head and token");
    REQUIRE(has_shape(states, size, v->shape[0], heads, sequences),
            "the states are not [key size, value size, heads, sequences]");
    return lay_out_run(node->params, v, states, sequences, result);
}
