/* The ops that rank cells for sparse attention, and mask all but the best. */
#include "ops.h"

#include <math.h>

enum { TILE_SIDE = 64 };

void add_key_scores(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *q = node->inputs[0], *k = node->inputs[1];
    if (!is_readable(k->type)) {
        p->refusal = "it cannot read a cache of this type";
        return;
    }
    program_add(p, &(work){{SHADER_KEY_SCORES, {THREADS, format_constant(q), format_constant(k)}},
                           howmany(result->shape[0], TILE_SIDE) * tenon_rows(result),
                           {result, q, k, node->inputs[2], node->inputs[3]},
                           .operations = 2 * (double)tenon_elements(result) * (double)q->shape[0] *
                                         (double)roundup(q->shape[2], TILE_SIDE)});
}

void add_sparse_mask(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *const *inputs = node->inputs;
    cell_list list = cell_list_of(node);
    program_add(p, &(work){{SHADER_CONVERT, {THREADS}},
                           workgroups_over(p, result, 1),
                           {result},
                           .scalars = {{TENON_OP_FILL}, {.real = -INFINITY}}});
    program_add(p,
                &(work){{SHADER_KEEP_CELLS, {THREADS}},
                        workgroups_over(p, &list.named, 1),
                        {result, inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]},
                        .scalars = {{(uint32_t)list.pick_cells}, {(uint32_t)list.named.shape[0]}}});
}
