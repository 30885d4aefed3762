#include "formats/search.h"

#include "formats/formats.h"

#define SEARCH_LANES 4
#include "formats/search/rows.h"

tenon_status search_rows(const search_task *task) {
    return search_in_lanes(task);
}

void search_blocks(const grid *shape, void *to, const float *from, int64_t count) {
    search_rows(&(search_task){.grid = shape,
                               .length = shape->block,
                               .rows = count / shape->block,
                               .from = (const char *)from,
                               .to = to,
                               .from_stride = shape->block * (int64_t)sizeof *from,
                               .to_stride = (int64_t)shape->block_bytes});
}

enum { VALUES, IMPORTANCE, FEEDBACK, ORDER, INPUTS };

static const tenon_operand *input_of(const tenon_node *node, uint32_t which) {
    return which < node->input_count ? node->inputs[which] : NULL;
}

static void *memory_of(const tenon_node *node, uint32_t which) {
    return input_of(node, which) ? tenon_row_at(input_of(node, which), 0, 0, 0) : NULL;
}

const char *search_refusal(const tenon_node *node) {
    const format *codec = format_of(node->output->type);
    return codec && codec->grid ? NULL : "it has no search for this type";
}

search_task search_task_of(const tenon_node *node, int64_t first, int64_t rows, void *spare) {
    const tenon_operand *x = node->inputs[VALUES], *feedback = input_of(node, FEEDBACK);
    return (search_task){.grid = format_of(node->output->type)->grid,
                         .length = x->shape[0],
                         .rows = rows < x->shape[1] - first ? rows : x->shape[1] - first,
                         .from = tenon_row_at(x, first, 0, 0),
                         .to = tenon_row_at(node->output, first, 0, 0),
                         .from_stride = x->strides[1],
                         .to_stride = node->output->strides[1],
                         .importance = memory_of(node, IMPORTANCE),
                         .feedback = memory_of(node, FEEDBACK),
                         .order = memory_of(node, ORDER),
                         .feedback_stride =
                             feedback ? feedback->strides[1] / (int64_t)sizeof(float) : 0,
                         .spare = spare};
}

uint64_t search_spare_bytes(const tenon_node *node) {
    uint64_t length = input_of(node, FEEDBACK) ? (uint64_t)node->output->shape[0] : 0;
    return length * MOST_SEARCH_LANES * sizeof(float);
}

double search_operations(const tenon_node *node) {
    double length = (double)node->output->shape[0];
    return length * (500 + (input_of(node, FEEDBACK) ? length / 2 : 0));
}
