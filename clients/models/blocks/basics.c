#include "blocks.h"

enum { LONGEST_NAME = 96 };

tenon_tensor *weight_in(const builder *b, const weight_file *file, const char *stem,
                        const char *ending) {
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s%s", b->prefix, stem, ending);
    const tenon_gguf_tensor *found = tenon_gguf_find_tensor(file->gguf, name);
    if (!found || !file->buffers[found->index]) {
        return NULL;
    }
    tenon_buffer *other = file->replacements ? file->replacements[found->index] : NULL;
    tenon_operand layout = tenon_dense(other ? file->replacement_types[found->index] : found->type,
                                       found->shape[0], found->shape[1], found->shape[2], 1);
    return tenon_graph_tensor(b->graph, &layout, other ? other : file->buffers[found->index], 0);
}

tenon_tensor *weight(const builder *b, const char *stem, const char *ending) {
    return weight_in(b, b->weights, stem, ending);
}

tenon_tensor *named(const builder *b, tenon_tensor *x, const char *stem, const char *ending) {
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s%s", b->prefix, stem, ending);
    return tenon_tensor_name(x, name);
}

tenon_tensor *add(const builder *b, tenon_tensor *x, tenon_tensor *y) {
    return named(b, tenon_binary(b->graph, TENON_OP_ADD, x, y), "sum", "");
}

tenon_tensor *multiply(const builder *b, tenon_tensor *x, tenon_tensor *y) {
    return named(b, tenon_binary(b->graph, TENON_OP_MUL, x, y), "product", "");
}

tenon_tensor *scaled(const builder *b, tenon_tensor *x, float factor) {
    return factor == 0 || factor == 1 ? x
                                      : named(b, tenon_scale(b->graph, x, factor, 0), "scaled", "");
}

tenon_tensor *columns_like(const builder *b, tenon_tensor *x, const tenon_tensor *other) {
    return columns_of(x) == columns_of(other) ? x : step_outputs_of(b->step, x);
}

tenon_tensor *add_residual(const builder *b, tenon_tensor *branch, tenon_tensor *x) {
    x = columns_like(b, x, branch);
    x = named(b, add(b, scaled(b, branch, b->settings->residual_scale), x), "residual", "");
    if (b->observer) {
        b->observer->sum(b, branch, x);
    }
    return x;
}

tenon_tensor *as_heads(const builder *b, tenon_tensor *x, int64_t start, int64_t size,
                       int64_t count) {
    const tenon_operand *all = tenon_tensor_layout(x);
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, size, count, all->shape[1], 1);
    layout.strides[2] = all->strides[1];
    layout.strides[3] = all->strides[2];
    return tenon_graph_view(b->graph, x, &layout, all->shape[1] ? start * sizeof(float) : 0);
}

tenon_tensor *normalize(const builder *b, const char *stem, tenon_tensor *x) {
    x = tenon_norm(b->graph, b->settings->norm_op, x, b->settings->epsilon);
    if (!stem) {
        return named(b, x, "norm", "");
    }
    x = multiply(b, named(b, x, stem, ""), weight(b, stem, ".weight"));
    named(b, x, stem, ".scaled");
    tenon_tensor *bias = weight(b, stem, ".bias");
    return bias ? named(b, add(b, x, bias), stem, ".biased") : x;
}
