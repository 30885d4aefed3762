/* A gated delta net: a short convolution over the tokens, and then a matrix of state for each head,
 * which decays and learns each token's key and value. */
#include "blocks.h"

/* x / sqrt(sum(x^2) + 1e-6), as a mean's norm. */
static tenon_tensor *unit_heads(const builder *b, tenon_tensor *x) {
    float size = (float)b->settings->delta_key_size;
    return scaled(b, tenon_norm(b->graph, TENON_OP_RMS_NORM, x, 1e-6f / size), 1 / sqrtf(size));
}

tenon_tensor *delta_net(const builder *b, tenon_tensor *x) {
    const model_settings *s = b->settings;
    tenon_graph *graph = b->graph;
    int64_t heads = s->delta_heads, size = s->delta_width / heads;
    int64_t keys = s->delta_key_heads * s->delta_key_size;
    product_part wide[] = {{"attn_qkv", delta_channels(s), NULL},
                           {"attn_gate", s->delta_width, NULL}};
    product_part narrow[] = {{"ssm_beta", heads, NULL}, {"ssm_alpha", heads, NULL}};
    project_parts(b, "attn_qkv_gate", x, NULL, wide, 2);
    project_parts(b, "ssm_beta_alpha", x, NULL, narrow, 2);

    tenon_tensor *beta = tenon_unary(graph, TENON_OP_SIGMOID, narrow[0].result);
    tenon_tensor *decay = add(b, narrow[1].result, weight(b, "ssm_dt", ".bias"));
    decay = multiply(b, tenon_unary(graph, TENON_OP_SOFTPLUS, decay), weight(b, "ssm_a", ""));

    tenon_tensor *mixed =
        step_convolve(b->step, b->layer_index, wide[0].result, weight(b, "ssm_conv1d", ".weight"));
    mixed = named(b, tenon_unary(graph, TENON_OP_SILU, mixed), "ssm_conv1d", "");
    tenon_tensor *units =
        unit_heads(b, as_heads(b, mixed, 0, s->delta_key_size, 2 * s->delta_key_heads));
    const delta_inputs in = {
        .q = tenon_slice(graph, units, 1, 0, s->delta_key_heads),
        .k = tenon_slice(graph, units, 1, s->delta_key_heads, s->delta_key_heads),
        .v = as_heads(b, mixed, 2 * keys, size, heads),
        .decay = as_heads(b, decay, 0, 1, heads),
        .beta = as_heads(b, beta, 0, 1, heads)};
    tenon_tensor *y = normalize(b, "ssm_norm", step_recur(b->step, b->layer_index, &in));
    y = tenon_binary(graph, TENON_OP_SWIGLU, as_heads(b, wide[1].result, 0, size, heads), y);
    return project(b, "ssm_out", tenon_reshape(graph, y, s->delta_width, columns_of(x), 1, 1));
}
