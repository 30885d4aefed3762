#include "ops.h"

enum { MOST_SELECTED = 16, SHORTEST_TILE = 2 * WARP, LONGEST_TILE = 2048 };

/* A row that fits one tile is sorted by one launch, in shared memory. */
static void add_full_sort(program *p, const tenon_operand *result, const tenon_operand *x,
                          bool descends) {
    int64_t length = SHORTEST_TILE;
    while (length < x->shape[0]) {
        length *= 2;
    }
    int64_t tile = MIN(length, LONGEST_TILE);
    uint64_t end = 0;
    tenon_operand entries = tenon_dense(TENON_TYPE_I64, length > tile ? length : 0, x->shape[1],
                                        x->shape[2], x->shape[3]);
    entries = program_workspace(p, &end, entries);
    launch_shape launch = {p->device->kernels.sort_pass, length / tile * tenon_rows(x), tile / 2,
                           tile * sizeof(uint64_t)};
    for (int64_t run = tile; run <= length; run *= 2) {
        for (int64_t gap = run / 2; gap >= tile / 2; gap /= 2) {
            program_add(p, &(work){launch,
                                   {run == length && gap < tile ? result : &entries, x, &entries},
                                   .parameters.sort = {.descends = descends,
                                                       .length = (uint32_t)length,
                                                       .run = (uint32_t)run,
                                                       .gap = (uint32_t)gap}});
        }
    }
}

void add_argsort(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *x = node->inputs[0];
    bool descends = ((const tenon_argsort_params *)node->params)->order == TENON_DESCENDING;
    if (result->shape[0] > MOST_SELECTED) {
        add_full_sort(p, result, x, descends);
    } else {
        program_add(
            p, &(work){over_rows(p->device->kernels.select_first, x, 8),
                       {result, x},
                       {.sort.descends = descends},
                       .operations = 16.0 * (double)tenon_elements(x) * (double)result->shape[0]});
    }
}
