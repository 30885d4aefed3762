/* The ops in which each value stands alone. */
#include "ops.h"

void add_move(program *p, const tenon_node *node) {
    const kernel_set *kernels = &p->device->kernels;
    move m;
    const char *refusal = describe_move(node, &m);
    if (refusal) {
        p->refusal = refusal;
        return;
    }
    launch_shape launch = m.kind == MOVE_CONVERTS ? over_values(p, kernels->convert, m.moved, 1, 1)
                          : m.kind == MOVE_DECODES
                              ? over_values(p, kernels->decode, m.moved, 32, 1)
                              : over_values(p, kernels->encode, m.moved, 32, WARP);
    program_add(p, &(work){launch,
                           {&m.result, &m.source, m.indices},
                           {.move = {.op = node->op, .fill_value = m.fill_value}},
                           m.operations,
                           m.bytes});
}

void add_elementwise(program *p, const tenon_node *node) {
    work each = {over_values(p, p->device->kernels.elementwise, node->output, 4, 1),
                 {node->output, node->inputs[0], node->input_count > 1 ? node->inputs[1] : NULL},
                 .parameters.elementwise.op = node->op};
    read_elementwise_fields(node, each.parameters.elementwise.fields);
    program_add(p, &each);
}
