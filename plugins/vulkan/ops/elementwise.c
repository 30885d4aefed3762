#include "ops.h"

static bool is_wide(const tenon_operand *x) {
    return !x || (x->type == TENON_TYPE_F32 && has_aligned_rows(x));
}

void add_elementwise(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *a = node->inputs[0],
                        *b = node->input_count > 1 ? node->inputs[1] : NULL;
    work each = {
        {SHADER_ELEMENTWISE, {THREADS, node->op, is_wide(result) && is_wide(a) && is_wide(b)}},
        workgroups_over(p, result, 4),
        .operands = {result, a, b}};
    struct { /* the parameters of each of these ops are one or two 32-bit fields */
        uint32_t size;
        scalar fields[2];
    } params;
    tenon_read_sized(&params, sizeof params, node->params);
    memcpy(each.scalars, params.fields, sizeof params.fields);
    program_add(p, &each);
}
