/* Shape rules of the recurrences. */
#include "shape_checks.h"

static bool has_shape(const tenon_operand *x, int64_t n0, int64_t n1, int64_t n2, int64_t n3) {
    return x->shape[0] == n0 && x->shape[1] == n1 && x->shape[2] == n2 && x->shape[3] == n3;
}

static bool all_f32(const tenon_node *node, int count) {
    for (int i = 0; i < count; i++) {
        if (node->inputs[i]->type != TENON_TYPE_F32) {
            return false;
        }
    }
    return true;
}

/* A result for each value of `x`, and then a state for each sequence. */
static const char *lay_out_run(const tenon_operand *x, const tenon_operand *states,
                               int64_t sequences, tenon_operand *result) {
    int64_t count = states->shape[0] * states->shape[1] * states->shape[2];
    REQUIRE(!__builtin_mul_overflow(count, sequences, &count) &&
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
    return lay_out_run(x, states, sequences, result);
}

const char *shape_rwkv_wkv6(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *k = node->inputs[0], *states = node->inputs[5];
    int64_t size = k->shape[0], heads = k->shape[1], sequences = states->shape[3];
    REQUIRE(all_f32(node, 6), "an input is not f32");
    REQUIRE(k->shape[3] == 1 && tenon_same_shape(k, node->inputs[1]) &&
                tenon_same_shape(k, node->inputs[2]) && tenon_same_shape(k, node->inputs[4]),
            "k, v, r and decay are not all [head size, heads, tokens]");
    REQUIRE(has_shape(node->inputs[3], size, heads, 1, 1), "first is not one row for each head");
    REQUIRE(has_shape(states, size, size, heads, sequences),
            "the states are not one square for each head");
    REQUIRE(divides(sequences, k->shape[2]), "the sequences do not divide the tokens");
    return lay_out_run(k, states, sequences, result);
}
