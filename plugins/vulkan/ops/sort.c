#include "ops.h"

enum { MOST_SELECTED = 16, SORT_TILE = 2 * THREADS };

static void add_full_sort(program *p, const tenon_operand *result, const tenon_operand *x,
                          bool descends) {
    int64_t length = SORT_TILE;
    while (length < x->shape[0]) {
        length *= 2;
    }
    tenon_operand entries = program_workspace_at(
        p, 0, tenon_dense(TENON_TYPE_I64, length, x->shape[1], x->shape[2], x->shape[3]));
    work pass = {{SHADER_SORT, {THREADS}},
                 workgroups_over(p, &entries, 2),
                 {&entries, x},
                 .scalars = {{descends}}};
    for (int64_t run = SORT_TILE; run <= length; run *= 2) {
        for (int64_t gap = run / 2; gap >= SORT_TILE / 2; gap /= 2) {
            pass.scalars[1].whole = (uint32_t)run;
            pass.scalars[2].whole = (uint32_t)gap;
            program_add(p, &pass);
        }
    }
    tenon_operand indices = entries; /* the second word of each entry */
    indices.type = TENON_TYPE_I32;
    indices.shape[0] = result->shape[0];
    indices.offset += sizeof(uint32_t);
    add_move(p, &(tenon_node){.op = TENON_OP_COPY,
                              .output = result,
                              .inputs = (const tenon_operand *[]){&indices},
                              .input_count = 1});
}

void add_argsort(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *x = node->inputs[0];
    bool descends = ((const tenon_argsort_params *)node->params)->order == TENON_DESCENDING;
    if (result->shape[0] > MOST_SELECTED) {
        add_full_sort(p, result, x, descends);
        return;
    }
    program_add(p,
                &(work){{SHADER_SELECT, {threads_for_row(p, x->shape[0])}},
                        tenon_rows(x),
                        {result, x},
                        {{descends}},
                        .operations = 16.0 * (double)tenon_elements(x) * (double)result->shape[0]});
}
