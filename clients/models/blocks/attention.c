#include "blocks.h"

static tenon_tensor *rotate(const builder *b, const char *stem, tenon_tensor *x) {
    const model_settings *s = b->settings;
    bool is_local = s->has_window_rope && b->layer->kind == LAYER_WINDOW;
    tenon_tensor *positions = b->positions, *factors = is_local ? NULL : b->rope_factors;
    int64_t tokens = tenon_tensor_layout(x)->shape[2];
    if (tokens != tenon_tensor_layout(positions)->shape[0]) {
        positions = step_outputs_of(b->step, tenon_transpose(b->graph, positions));
        positions = tenon_transpose(b->graph, positions);
    }
    tenon_tensor *inputs[] = {x, positions, factors};
    x = tenon_graph_op(b->graph, TENON_OP_ROPE, is_local ? &s->window_rope : &s->rope, inputs,
                       factors ? 3 : 2, NULL);
    return named(b, x, stem, ".rotated");
}

/* Gives queries or keys their norm and their position, where the model has those. */
static tenon_tensor *prepare(const builder *b, const char *stem, const char *norm,
                             tenon_tensor *heads) {
    heads = weight(b, norm, ".weight") ? normalize(b, norm, heads) : heads;
    return b->settings->has_rope ? rotate(b, stem, heads) : heads;
}

tenon_tensor *attention(const builder *b, tenon_tensor *x, uint32_t flags) {
    const model_settings *s = b->settings;
    const layer_settings *layer = b->layer;
    int64_t size = layer->key_size, span = flags & GATED_HEADS ? 2 * size : size;
    product_part parts[] = {{"attn_q", s->heads * span, NULL},
                            {"attn_k", layer->kv_heads * size, NULL},
                            {"attn_v", layer->kv_heads * layer->value_size, NULL}};
    project_parts(b, "attn_qkv", x, NULL, parts, 3);

    tenon_tensor *queries = as_heads(b, parts[0].result, 0, span, s->heads);
    attention_inputs in = {
        .q = prepare(b, "attn_q", "attn_q_norm", tenon_slice(b->graph, queries, 0, 0, size)),
        .sinks = weight(b, "attn_sinks", ".weight"),
        .scale = s->attention_scale != 0 ? s->attention_scale : 1 / sqrtf((float)size),
        .is_for_outputs = b->narrows,
        .prefix = b->prefix};
    if (layer->cache_layer == b->layer_index) {
        in.k = prepare(b, "attn_k", "attn_k_norm",
                       as_heads(b, parts[1].result, 0, size, layer->kv_heads));
        in.v = as_heads(b, parts[parts[2].result ? 2 : 1].result, 0, layer->value_size,
                        layer->kv_heads);
        in.v = flags & NORMED_VALUES ? normalize(b, NULL, in.v) : in.v;
    }
    tenon_tensor *y = step_attend(b->step, b->layer_index, &in);
    if (flags & GATED_HEADS && columns_of(y) > 0) {
        tenon_tensor *gates = as_heads(b, columns_like(b, parts[0].result, y), 0, span, s->heads);
        gates =
            tenon_unary(b->graph, TENON_OP_SIGMOID, tenon_slice(b->graph, gates, 0, size, size));
        y = multiply(b, y, tenon_reshape(b->graph, gates, size * s->heads, columns_of(y), 1, 1));
    }
    return project(b, "attn_output", y);
}
