/* The ops that rank cells for sparse attention, and mask all but the best. */
#include "ops.h"

#include <math.h>

void add_key_scores(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *q = node->inputs[0];
    tenon_operand k = *node->inputs[1];
    if (!is_readable(k.type)) {
        p->refusal = "it cannot read a cache of this type";
        return;
    }
    uint64_t end = 0;
    if (!tenon_type_is_float(k.type)) {
        k = add_f16_cache(p, &end, &k, false, NULL);
    }
    program_add(p, &(work){{p->device->kernels.key_scores,
                            howmany(result->shape[0], FLOAT_TILE_ROWS) * tenon_rows(result),
                            THREADS, KEY_SCORES_SHARED_BYTES},
                           {result, q, &k, node->inputs[2], node->inputs[3]},
                           .operations = 2 * (double)tenon_elements(result) * (double)q->shape[0] *
                                         (double)roundup(q->shape[2], FLOAT_TILE_COLUMNS)});
}

void add_sparse_mask(program *p, const tenon_node *node) {
    const kernel_set *kernels = &p->device->kernels;
    const tenon_operand *result = node->output, *const *inputs = node->inputs;
    cell_list list = cell_list_of(node);
    program_add(p, &(work){over_values(p, kernels->convert, result, 1, 1),
                           {result},
                           .parameters.move = {.op = TENON_OP_FILL, .fill_value = -INFINITY}});
    program_add(p, &(work){over_values(p, kernels->keep_cells, &list.named, 1, 1),
                           {result, inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]},
                           .parameters.keep_cells = {.pick_cells = (uint32_t)list.pick_cells,
                                                     .row_cells = (uint32_t)list.named.shape[0]}});
}
