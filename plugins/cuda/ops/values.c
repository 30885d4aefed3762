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
    bool narrows = (node->op == TENON_OP_SET_ROWS || node->op == TENON_OP_COPY) && !m.skips &&
                   m.source.type == TENON_TYPE_F32 && m.result.type == TENON_TYPE_F16 &&
                   is_wide(p, &m.source) && is_wide(p, &m.result);
    launch_shape launch =
        narrows                   ? over_values(p, kernels->narrow, m.moved, 8, 1)
        : m.kind == MOVE_CONVERTS ? over_values(p, kernels->convert, m.moved, 1, 1)
        : m.kind == MOVE_DECODES  ? over_values(p, kernels->decode, m.moved, 32, 1)
                                  : over_values(p, kernels->encode, m.moved, 32, WARP);
    program_add(p, &(work){launch,
                           {&m.result, &m.source, m.indices},
                           {.move = {.op = node->op,
                                     .skips = m.skips,
                                     .fill_value = m.fill_value,
                                     .fill_step = m.fill_step}},
                           .operations = m.operations,
                           .bytes = m.bytes});
}

tenon_operand add_f16_cache(program *p, uint64_t *end, const tenon_operand *cache,
                            bool has_valid_length, const tenon_operand *table) {
    const kernel_set *kernels = &p->device->kernels;
    const int64_t *shape = cache->shape;
    tenon_operand decoded = program_workspace(
        p, end, tenon_dense(TENON_TYPE_F16, shape[0], shape[1], shape[2], shape[3]));
    table = table && tenon_elements(table) < shape[1] ? table : NULL;
    tenon_operand moved = decoded;
    moved.shape[1] = table ? table->shape[0] : shape[1];
    moved.shape[3] = table ? table->shape[1] : shape[3];
    program_add(p,
                &(work){is_quantized(cache->type) ? over_values(p, kernels->decode, &moved, 32, 1)
                                                  : over_values(p, kernels->convert, &moved, 1, 1),
                        {&decoded, cache, table},
                        .parameters.move = {.op = TENON_OP_COPY,
                                            .stops_at_valid_length = has_valid_length,
                                            .saturates = true},
                        .bytes = 1 + 3 * (double)tenon_elements(&moved)});
    return decoded;
}

void add_elementwise(program *p, const tenon_node *node) {
    work each = {over_values(p, p->device->kernels.elementwise, node->output, 4, 1),
                 {node->output, node->inputs[0], node->input_count > 1 ? node->inputs[1] : NULL},
                 .parameters.elementwise.op = node->op};
    read_elementwise_fields(node, each.parameters.elementwise.fields);
    program_add(p, &each);
}
