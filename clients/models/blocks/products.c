#include "blocks.h"

/* `op` is a GET_ROWS, a MATMUL, or with `ids` a MATMUL_ID. */
static tenon_tensor *apply(const builder *b, uint32_t op, tenon_tensor *matrix, tenon_tensor *x,
                           tenon_tensor *ids, tenon_tensor *destination) {
    tenon_tensor *inputs[] = {matrix, x, ids};
    return tenon_graph_op(b->graph, op, NULL, inputs, ids ? 3 : 2, destination);
}

/* `y` is the result of `op` on `x`, which each adapter's pair of thin matrices adds to. */
static tenon_tensor *adapt(const builder *b, const char *stem, uint32_t op, tenon_tensor *x,
                           tenon_tensor *ids, tenon_tensor *y, tenon_tensor *destination) {
    for (const weight_file *it = b->adapters; it < b->adapters + b->adapter_count; it++) {
        tenon_tensor *down = weight_in(b, it, stem, ".weight.lora_a");
        tenon_tensor *up = weight_in(b, it, stem, ".weight.lora_b");
        if (!down) {
            continue;
        }
        float rank = (float)tenon_tensor_layout(up)->shape[0];
        tenon_tensor *thin = named(b, apply(b, op, down, x, ids, NULL), stem, ".lora_a");
        thin = tenon_scale(b->graph, thin,
                           it->alpha != 0 ? it->scale * it->alpha / rank : it->scale, 0);
        tenon_tensor *change =
            apply(b, ids ? TENON_OP_MATMUL_ID : TENON_OP_MATMUL, up, thin, ids, NULL);
        y = tenon_binary_into(b->graph, TENON_OP_ADD, y, named(b, change, stem, ".lora_b"),
                              destination);
    }
    return y;
}

tenon_tensor *look_up(const builder *b, const char *stem, tenon_tensor *indices) {
    tenon_tensor *y = apply(b, TENON_OP_GET_ROWS, weight(b, stem, ".weight"), indices, NULL, NULL);
    return adapt(b, stem, TENON_OP_GET_ROWS, indices, NULL, named(b, y, stem, ""), NULL);
}

tenon_tensor *project_with(const builder *b, const char *stem, tenon_tensor *matrix,
                           tenon_tensor *x, tenon_tensor *destination) {
    if (b->observer) {
        b->observer->input(b, stem, x, NULL);
    }
    tenon_tensor *y = named(b, apply(b, TENON_OP_MATMUL, matrix, x, NULL, destination), stem, "");
    tenon_tensor *scale = weight(b, stem, ".scale"), *bias = weight(b, stem, ".bias");
    if (scale &&
        tenon_elements(tenon_tensor_layout(scale)) == 1) { /* a longer one is the input's */
        y = named(b, tenon_binary_into(b->graph, TENON_OP_MUL, y, scale, destination), stem,
                  ".scaled");
    }
    y = adapt(b, stem, TENON_OP_MATMUL, x, NULL, y, destination);
    if (bias) {
        y = named(b, tenon_binary_into(b->graph, TENON_OP_ADD, y, bias, destination), stem,
                  ".biased");
    }
    if (b->observer && !scale) {
        b->observer->product(b, y);
    }
    return y;
}

tenon_tensor *project(const builder *b, const char *stem, tenon_tensor *x) {
    return project_with(b, stem, weight(b, stem, ".weight"), x, NULL);
}

tenon_tensor *project_experts(const builder *b, const char *stem, tenon_tensor *x,
                              tenon_tensor *ids) {
    if (b->observer) {
        b->observer->input(b, stem, x, ids);
    }
    tenon_tensor *y = apply(b, TENON_OP_MATMUL_ID, weight(b, stem, ".weight"), x, ids, NULL);
    tenon_tensor *scales = weight(b, stem, ".scale"), *biases = weight(b, stem, ".bias");
    named(b, y, stem, "");
    if (scales) {
        int64_t used = b->settings->used_experts, tokens = columns_of(ids);
        tenon_tensor *picked =
            tenon_binary(b->graph, TENON_OP_GET_ROWS,
                         tenon_reshape(b->graph, scales, 1, b->settings->experts, 1, 1),
                         tenon_reshape(b->graph, ids, used * tokens, 1, 1, 1));
        y = multiply(b, y, tenon_reshape(b->graph, picked, 1, used, tokens, 1));
    }
    y = adapt(b, stem, TENON_OP_MATMUL_ID, x, ids, y, NULL);
    return biases ? named(b, tenon_add_id(b->graph, y, biases, ids, NULL), stem, ".biased") : y;
}

static tenon_tensor *project_if_there(const builder *b, const char *stem, tenon_tensor *x,
                                      tenon_tensor *ids) {
    tenon_tensor *matrix = weight(b, stem, ".weight");
    return !matrix ? NULL
           : ids   ? project_experts(b, stem, x, ids)
                   : project_with(b, stem, matrix, x, NULL);
}

void project_parts(const builder *b, const char *joined, tenon_tensor *x, tenon_tensor *ids,
                   product_part *parts, int count) {
    tenon_tensor *all = project_if_there(b, joined, x, ids);
    int64_t start = 0;
    for (product_part *part = parts; part < parts + count; start += part++->length) {
        bool is_empty = tenon_elements(tenon_tensor_layout(all)) == 0;
        part->result = all ? tenon_slice(b->graph, all, 0, is_empty ? 0 : start, part->length)
                           : project_if_there(b, part->stem, x, ids);
    }
}
