#include "ops.h"

void add_elementwise(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *a = node->inputs[0],
                        *b = node->input_count > 1 ? node->inputs[1] : NULL;
    work each = {{SHADER_ELEMENTWISE,
                  {THREADS, node->op, is_wide_f32(result) && is_wide_f32(a) && is_wide_f32(b)}},
                 workgroups_over(p, result, 4),
                 .operands = {result, a, b}};
    read_elementwise_fields(node, each.scalars);
    program_add(p, &each);
}
