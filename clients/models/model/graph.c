/* The graph of one step: the architecture's embedding and layers, and then the results. */
#include "model.h"
#include "support/failure.h"

tenon_operand step_buffer_layout(const tenon_model *model, const step_shape *shape, int which) {
    const model_settings *s = &model->settings;
    if (which == STEP_RESULTS) {
        return tenon_dense(TENON_TYPE_F32, s->is_encoder ? s->width : s->vocabulary, shape->outputs,
                           1, 1);
    }
    if (which < STEP_ROWS) {
        uint32_t picks = step_picks(shape) && !s->is_encoder ? shape->outputs : 0;
        return tenon_dense(TENON_TYPE_I32, which == STEP_PICKS ? picks : shape->tokens, 1, 1, 1);
    }
    uint32_t cells = shape->cells[(which - STEP_ROWS) % POOL_COUNT];
    if (which >= STEP_TABLES && which < STEP_LENGTHS) {
        return tenon_dense(TENON_TYPE_I32, cells, shape->run_count, 1, 1);
    }
    uint32_t count = which < STEP_TABLES ? shape->tokens : shape->run_count;
    return tenon_dense(TENON_TYPE_I32, cells ? count : 0, 1, 1, 1);
}

static void add_layers(const tenon_model *model, builder *b) {
    const model_settings *s = b->settings;
    b->rope_factors = weight(b, "rope_freqs", ".weight");
    tenon_tensor *x = model->kind->embed(b);
    for (int64_t i = 0; i < s->layers && columns_of(x) > 0; i++) {
        b->layer = &s->layer[i];
        b->layer_index = i;
        b->narrows = !s->is_encoder && i + 1 >= s->layers - s->sharing_layers;
        write_layer_prefix(b->prefix, i);
        x = model->kind->layer(b, x);
    }
    write_layer_prefix(b->prefix, NO_LAYER);
    tenon_tensor *results = b->step->buffers[STEP_RESULTS];
    if (s->is_encoder) {
        write_vectors(b, x, results);
    } else if (results) {
        write_logits(b, columns_like(b, x, results), results);
    }
}

tenon_status build_step(const tenon_model *model, const cache *state, const step_shape *shape,
                        tenon_buffer *const *buffers, tenon_graph **graph, tenon_error *error) {
    step_access step = {.cache = state, .shape = shape};
    TRY(tenon_graph_create(model->context, &step.graph, error));
    for (int i = 0; i < STEP_BUFFERS; i++) {
        tenon_operand layout = step_buffer_layout(model, shape, i);
        if (tenon_elements(&layout) > 0) {
            step.buffers[i] = tenon_graph_tensor(step.graph, &layout, buffers[i], 0);
        }
    }
    add_layers(model, &(builder){step.graph, &model->settings, &model->weights, model->adapters,
                                 model->adapter_count, &step, step.buffers[STEP_TOKENS],
                                 .positions = step.buffers[STEP_POSITIONS]});
    tenon_status status = tenon_graph_status(step.graph, error);
    if (status != TENON_OK) {
        tenon_graph_destroy(step.graph);
        return status;
    }
    *graph = step.graph;
    return TENON_OK;
}
