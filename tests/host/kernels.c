#include "kernels.h"

enum { MODULUS = 1021 };

static void *value_at(const tenon_operand *x, int64_t column, int64_t row) {
    if ((x->flags & TENON_OPERAND_PACKED) && row < x->shape[1] - x->shape[1] % FAKE_UNIT_ROWS) {
        column = x->shape[0] - 1 - column;
        row += FAKE_UNIT_ROWS - 1 - 2 * (row % FAKE_UNIT_ROWS);
    }
    return (char *)tenon_row_at(x, row, 0, 0) + column * x->strides[0];
}

static int64_t load(const tenon_operand *x, int64_t column, int64_t row) {
    const void *value = value_at(x, column % x->shape[0], row % x->shape[1]);
    return x->type == TENON_TYPE_I32 ? *(const int32_t *)value : (int64_t)(*(const float *)value);
}

static int64_t result_at(const tenon_node *node, int64_t column, int64_t row, int64_t length) {
    const tenon_operand *const *in = node->inputs;
    int64_t sum = 0;
    switch (node->op) {
    case TENON_OP_ADD:
        return (load(in[0], column, row) + load(in[1], column, row)) % MODULUS;
    case TENON_OP_MUL:
        return load(in[0], column, row) * load(in[1], column, row) % MODULUS;
    case TENON_OP_MATMUL:
        for (int64_t k = 0; k < in[0]->shape[0]; k++) {
            sum += load(in[0], k, column) * load(in[1], k, row);
        }
        return sum % MODULUS;
    case TENON_OP_GET_ROWS:
        return load(in[0], column, load(in[1], row, 0));
    case TENON_OP_ATTENTION:
        return length;
    case TENON_OP_CUSTOM:
        return (int64_t)(*(const float *)((const tenon_custom_params *)node->params)->data);
    default:
        return load(in[0], column, row);
    }
}

tenon_status fake_compute(const tenon_node *node, int64_t valid_length, tenon_error *error) {
    int scatters = node->op == TENON_OP_SET_ROWS;
    const tenon_operand *walked = scatters ? node->inputs[0] : node->output;
    int is_indexed = scatters || node->op == TENON_OP_GET_ROWS;
    for (int64_t row = 0; row < walked->shape[1]; row++) {
        int64_t index = is_indexed ? load(node->inputs[1], row, 0) : 0;
        if (is_indexed &&
            (index < 0 || index >= (scatters ? node->output : node->inputs[0])->shape[1])) {
            return TENON_FAIL(error, TENON_OUT_OF_RANGE, "there is no row %d", (int)index);
        }
        for (int64_t column = 0; column < walked->shape[0]; column++) {
            *(float *)value_at(node->output, column, scatters ? index : row) =
                (float)result_at(node, column, row, valid_length);
        }
    }
    return TENON_OK;
}
