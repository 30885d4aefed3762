#include "blocks.h"

static tenon_tensor *join(const builder *b, uint32_t op, tenon_tensor *gate, tenon_tensor *up) {
    static const tenon_clamped_swiglu_params clamped = {sizeof clamped, .alpha = 1.702f,
                                                        .limit = 7};
    tenon_tensor *inputs[] = {gate, up};
    const void *params = op == TENON_OP_CLAMPED_SWIGLU ? &clamped : NULL;
    return named(b, tenon_graph_op(b->graph, op, params, inputs, 2, NULL), "ffn_activation", "");
}

tenon_tensor *feed_forward(const builder *b, tenon_tensor *x, uint32_t op) {
    tenon_tensor *gate = project(b, "ffn_gate", x);
    return project(b, "ffn_down", join(b, op, gate, project(b, "ffn_up", x)));
}

tenon_tensor *plain_feed_forward(const builder *b, tenon_tensor *x, uint32_t op) {
    x = tenon_unary(b->graph, op, project(b, "ffn_up", x));
    return project(b, "ffn_down", named(b, x, "ffn_activation", ""));
}

tenon_tensor *experts(const builder *b, tenon_tensor *x, tenon_tensor *route, uint32_t op) {
    static const tenon_softmax_params plain = {sizeof plain, .scale = 1};
    const model_settings *s = b->settings;
    tenon_graph *graph = b->graph;
    int64_t tokens = columns_of(x);
    tenon_tensor *scores = project(b, "ffn_gate_inp", route);
    tenon_tensor *ids =
        named(b, tenon_top_k(graph, scores, (uint32_t)s->used_experts), "experts", "");
    scores = tenon_binary(graph, TENON_OP_GET_ROWS,
                          tenon_reshape(graph, scores, 1, s->experts, tokens, 1), ids);
    scores = tenon_reshape(graph, scores, s->used_experts, 1, tokens, 1);
    tenon_tensor *shares = tenon_graph_op(graph, TENON_OP_SOFTMAX, &plain, &scores, 1, NULL);
    if (b->observer) {
        b->observer->shares(b, shares);
    }

    product_part parts[] = {{"ffn_gate_exps", s->expert_width, NULL},
                            {"ffn_up_exps", s->expert_width, NULL}};
    project_parts(b, "ffn_gate_up_exps", tenon_reshape(graph, x, s->width, 1, tokens, 1), ids,
                  parts, 2);
    x = project_experts(b, "ffn_down_exps", join(b, op, parts[0].result, parts[1].result), ids);
    x = named(b, tenon_binary(graph, TENON_OP_MIX_ROWS, x, shares), "experts", ".mixed");
    return tenon_reshape(graph, x, s->width, tokens, 1, 1);
}

tenon_tensor *shared_expert(const builder *b, tenon_tensor *x, uint32_t op) {
    tenon_tensor *share =
        tenon_unary(b->graph, TENON_OP_SIGMOID, project(b, "ffn_gate_inp_shexp", x));
    tenon_tensor *gate = project(b, "ffn_gate_shexp", x);
    x = project(b, "ffn_down_shexp", join(b, op, gate, project(b, "ffn_up_shexp", x)));
    return multiply(b, x, share);
}
