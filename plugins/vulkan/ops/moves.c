#include "ops.h"

static bool is_converted(uint32_t type) {
    return tenon_type_is_float(type) || type == TENON_TYPE_I32;
}

static bool is_encoded(uint32_t type) {
    return type == TENON_TYPE_Q4_0 || type == TENON_TYPE_Q4_1 || type == TENON_TYPE_Q5_0 ||
           type == TENON_TYPE_Q5_1 || type == TENON_TYPE_Q8_0 || type == TENON_TYPE_IQ4_NL;
}

/* Rows of blocks as rows of the widest integers that are aligned. */
static tenon_operand as_integers(const tenon_operand *x) {
    uint32_t bytes = tenon_type(x->type)->block_bytes, width = MIN(bytes & -bytes, 4);
    tenon_operand plain = *x;
    plain.type = width == 4 ? TENON_TYPE_I32 : width == 2 ? TENON_TYPE_I16 : TENON_TYPE_I8;
    plain.shape[0] = tenon_row_bytes(x->type, x->shape[0]) / width;
    plain.strides[0] = width;
    return plain;
}

void add_move(program *p, const tenon_node *node) {
    bool fills = node->op == TENON_OP_FILL, sets = node->op == TENON_OP_SET_ROWS;
    tenon_operand result = *node->output,
                  source = fills ? tenon_dense(TENON_TYPE_F32, 0, 1, 1, 1) : *node->inputs[0];
    if (source.type == result.type && tenon_type(source.type)->block_length > 1) {
        source = as_integers(&source);
        result = as_integers(&result);
    }
    const tenon_operand *moved = sets ? &source : &result;
    work move = {
        .operands = {&result, &source,
                     sets || node->op == TENON_OP_GET_ROWS ? node->inputs[1] : NULL},
        .scalars = {{node->op},
                    {.real = fills ? ((const tenon_fill_params *)node->params)->value : 0}},
        .bytes = (double)(tenon_row_bytes(source.type, moved->shape[0]) +
                          tenon_row_bytes(result.type, moved->shape[0])) *
                     (double)tenon_rows(moved) +
                 1};
    if (source.type == result.type || (is_converted(source.type) && is_converted(result.type))) {
        move.kernel = (kernel){SHADER_CONVERT, {THREADS}};
    } else if (is_readable(source.type) && tenon_type_is_float(result.type)) {
        move.kernel = (kernel){SHADER_DECODE, {THREADS, format_constant(&source)}};
    } else if (tenon_type_is_float(source.type) && is_encoded(result.type)) {
        move.kernel = (kernel){SHADER_ENCODE, {THREADS, result.type}};
        move.operations =
            (result.type == TENON_TYPE_IQ4_NL ? 1000 : 20) * (double)tenon_elements(moved);
    } else {
        p->refusal = "it has no conversion between these types";
        return;
    }
    move.workgroups = workgroups_over(p, moved, move.kernel.shader == SHADER_CONVERT ? 1 : 32);
    program_add(p, &move);
}
