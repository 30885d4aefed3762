/* Shape rules of the ops that move values, and of custom ops. */
#include "shape_checks.h"

#include <math.h>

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

static bool is_absent_or(const tenon_operand *x, uint32_t type, int64_t n0, int64_t n1) {
    return !x || (x->type == type && has_shape(x, n0, n1, 1, 1) && tenon_has_dense_rows(x));
}

const char *shape_encode(const tenon_node *node, tenon_operand *result) {
    int64_t n = result->shape[0];
    REQUIRE(tenon_type(result->type)->block_length >= 32, "the destination has no blocks");
    REQUIRE(is_absent_or(node->inputs[0], TENON_TYPE_F32, n, result->shape[1]) &&
                is_absent_or(result, result->type, n, result->shape[1]),
            "x and the destination are not matrices of one shape with dense rows, from f32");
    REQUIRE(is_absent_or(node->inputs[1], TENON_TYPE_F32, n, 1),
            "the importance is not a dense row of f32 like one of x");
    REQUIRE(is_absent_or(node->inputs[2], TENON_TYPE_F32, n, n),
            "the feedback is not f32 with a dense row for each value of a row");
    REQUIRE(is_absent_or(node->inputs[3], TENON_TYPE_I32, n / 32, 1),
            "the order is not a dense row with an i32 for each 32 values");
    return NULL;
}

const char *shape_get_rows(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *table = node->inputs[0], *indices = node->inputs[1];
    REQUIRE(has_known_flags(node->params), "a flag is unknown");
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

const char *shape_fill(const tenon_node *node, tenon_operand *result) {
    const tenon_fill_params *params = node->params;
    REQUIRE(isfinite(params->step), "the step is not finite");
    REQUIRE(!is_quantized(result), "the destination is quantized");
    return NULL;
}

const char *shape_repeat(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *x = node->inputs[0];
    REQUIRE(!is_quantized(x), "the input is quantized");
    REQUIRE(x->type == result->type, "the types differ");
    REQUIRE(repeats_to_fill(x, result), "the input does not repeat to fill the destination");
    return NULL;
}

const char *shape_get_relative(const tenon_node *node, tenon_operand *result) {
    int64_t rows = result->shape[1];
    REQUIRE((rows % 2 == 1 || rows == 0) && result->shape[2] == 1 && result->shape[3] == 1,
            "the table is not one matrix with an odd number of rows");
    result->shape[1] = result->shape[2] = rows - rows / 2;
    return shape_unary(node, result);
}

static bool has_a_row_for_each(const tenon_operand *x, uint32_t type, const tenon_operand *picks) {
    const int64_t *n = picks->shape;
    return !x || (x->type == type && has_shape(x, x->shape[0], n[1], n[2], n[3]));
}

const char *shape_sparse_mask(const tenon_node *node, tenon_operand *result) {
    const tenon_operand *mask = node->inputs[0], *picks = node->inputs[1],
                        *scores = node->inputs[2], *members = node->inputs[3];
    REQUIRE(picks->type == TENON_TYPE_I32, "the picks are not i32");
    REQUIRE(has_a_row_for_each(scores, TENON_TYPE_F32, picks),
            "the scores are not one row of f32 for each row of picks");
    REQUIRE(has_a_row_for_each(node->inputs[4], TENON_TYPE_I32, picks),
            "the extra cells are not one row of i32 for each row of picks");
    REQUIRE(!members || (members->type == TENON_TYPE_I32 &&
                         has_shape(members, members->shape[0],
                                   scores ? scores->shape[0] : members->shape[1], 1, 1)),
            "the members are not one row of i32 for each score");
    memcpy(result->shape + 1, picks->shape + 1, (TENON_RANK - 1) * sizeof *picks->shape);
    REQUIRE(is_float(mask) && repeats_to_fill(mask, result),
            "the mask is not float, or does not repeat to fill the rows of picks");
    return NULL;
}
