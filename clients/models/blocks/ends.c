/* What comes before the first layer and after the last. */
#include "blocks.h"

tenon_tensor *embed_tokens(builder *b) {
    return scaled(b, look_up(b, "token_embd", b->tokens), b->settings->embedding_scale);
}

static void scale_in_place(const builder *b, tenon_tensor *x, float factor) {
    const tenon_scale_params params = {sizeof params, .scale = factor};
    tenon_graph_op(b->graph, TENON_OP_SCALE, &params, &x, 1, x);
}

void write_logits(const builder *b, tenon_tensor *x, tenon_tensor *logits) {
    const model_settings *s = b->settings;
    tenon_tensor *matrix = weight(b, "output", ".weight");
    x = normalize(b, "output_norm", x);
    project_with(b, "output", matrix ? matrix : weight(b, "token_embd", ".weight"), x, logits);
    if (s->logit_divisor != 0) {
        scale_in_place(b, logits, 1 / s->logit_divisor);
    }
    if (s->logit_cap != 0) {
        scale_in_place(b, logits, 1 / s->logit_cap);
        tenon_graph_op(b->graph, TENON_OP_TANH, NULL, &logits, 1, logits);
        scale_in_place(b, logits, s->logit_cap);
    }
}

/* A mean points where the sum does. */
void write_vectors(const builder *b, tenon_tensor *x, tenon_tensor *vectors) {
    static const tenon_norm_params unit = {sizeof unit, .epsilon = 1e-12f};
    const step_shape *shape = b->step->shape;
    tenon_graph *graph = b->graph;
    int64_t pooling = b->settings->pooling, first = 0;
    for (uint32_t i = 0; i < shape->run_count; first += shape->runs[i++].tokens) {
        int64_t count = shape->runs[i].tokens;
        tenon_tensor *pooled = tenon_slice(graph, x, 1, first, count);
        if (pooling == POOLING_MEAN) {
            pooled = tenon_copy(graph, tenon_transpose(graph, pooled), NULL);
            pooled = tenon_reshape(graph, tenon_unary(graph, TENON_OP_SUM_ROWS, pooled),
                                   b->settings->width, 1, 1, 1);
        } else {
            pooled = tenon_slice(graph, pooled, 1, pooling == POOLING_FIRST ? 0 : count - 1, 1);
        }
        tenon_graph_op(graph, TENON_OP_L2_NORM, &unit, &pooled, 1,
                       tenon_slice(graph, vectors, 1, i, 1));
    }
}
