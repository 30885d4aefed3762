#include "access.h"

#include <tenon/builders.h>

/* Neighbouring runs of one shape, which are the batches of one node. */
typedef struct run_group {
    uint32_t first_run, count;
    int64_t first_token, first_output;
    const run_shape *each;
} run_group;

tenon_tensor *step_outputs_of(const step_access *step, tenon_tensor *x) {
    const step_shape *shape = step->shape;
    if (step_picks(shape)) {
        return tenon_binary(step->graph, TENON_OP_GET_ROWS, x, step->buffers[STEP_PICKS]);
    }
    return tenon_slice(step->graph, x, 1, shape->tokens - shape->outputs, shape->outputs);
}

/* Views x [size, heads, tokens] as [size, count, heads, batches], with `stride` tokens from one
 * batch to the next. */
static tenon_tensor *by_heads(const step_access *step, tenon_tensor *x, int64_t first,
                              int64_t count, int64_t stride, int64_t batches) {
    const tenon_operand *from = tenon_tensor_layout(x);
    tenon_operand layout = tenon_dense(from->type, from->shape[0], count, from->shape[1], batches);
    layout.strides[1] = from->strides[2];
    layout.strides[2] = from->strides[1];
    layout.strides[3] = from->strides[2] * stride;
    return tenon_graph_view(step->graph, x, &layout, (uint64_t)(first * from->strides[2]));
}

/* Returns all the layer's rows, with those of `x` written, if it is not null. */
static tenon_tensor *remember(const step_access *step, int64_t layer, int side, tenon_tensor *x) {
    const layer_settings *own = &step->cache->settings->layer[layer];
    const cache_rows *rows = &step->cache->rows[own->cache_layer][side];
    tenon_tensor *all = tenon_graph_tensor(step->graph, &rows->layout, rows->buffer, 0);
    tenon_tensor *indices =
        step->buffers[step->shape->cells[own->kind] ? STEP_ROWS + own->kind : STEP_POSITIONS];
    return x ? tenon_set_rows(step->graph, tenon_permute(step->graph, x, 0, 2, 1, 3), indices, all)
             : all;
}

/* The same for a step that keeps nothing. */
static tenon_tensor *pass_on(const step_access *step, int64_t layer, int side, tenon_tensor *x) {
    const model_settings *s = step->cache->settings;
    const layer_settings *source = &s->layer[s->layer[layer].cache_layer];
    if (!step->shared[side]) {
        return x;
    }
    tenon_tensor *kept = tenon_reshape(step->graph, step->shared[side],
                                       side == KEY_ROWS ? source->key_size : source->value_size,
                                       source->kv_heads, step->shape->tokens, 1);
    return x ? tenon_copy(step->graph, x, kept) : kept;
}

static void attend_group(const step_access *step, layer_kind kind, const attention_inputs *in,
                         const run_group *group, tenon_tensor *result, const char *name) {
    const model_settings *s = step->cache->settings;
    const run_shape *each = group->each;
    int64_t queries = in->is_for_outputs ? each->outputs : each->tokens;
    int64_t first = in->is_for_outputs ? group->first_output : group->first_token;
    if (queries == 0) {
        return;
    }
    tenon_attention_params params = {sizeof params, TENON_ATTENTION_CAUSAL, in->scale,
                                     .window = kind == LAYER_WINDOW ? (uint32_t)s->window : 0};
    bool has_all = tenon_tensor_layout(in->q)->shape[2] == step->shape->tokens;
    tenon_tensor *inputs[7] = {
        has_all ? by_heads(step, in->q, group->first_token + each->tokens - queries, queries,
                           each->tokens, group->count)
                : by_heads(step, in->q, first, queries, queries, group->count),
        in->k, in->v, NULL, in->sinks};
    bool is_paged = step->shape->cells[kind] > 0;
    if (s->is_encoder || step->keeps_nothing) {
        params.flags = s->is_encoder ? 0 : params.flags;
        inputs[1] = by_heads(step, in->k, first, queries, queries, group->count);
        inputs[2] = by_heads(step, in->v, first, queries, queries, group->count);
    } else if (is_paged) {
        inputs[5] = tenon_slice(step->graph, step->buffers[STEP_TABLES + kind], 1, group->first_run,
                                group->count);
        inputs[6] = tenon_slice(step->graph, step->buffers[STEP_LENGTHS + kind], 0,
                                group->first_run, group->count);
    } else {
        params.flags |= TENON_ATTENTION_VALID_LENGTH;
    }
    tenon_tensor *destination = by_heads(step, result, first, queries, queries, group->count);
    tenon_graph_op(step->graph, is_paged ? TENON_OP_PAGED_ATTENTION : TENON_OP_ATTENTION, &params,
                   inputs, is_paged ? 7 : 5, tenon_tensor_name(destination, name));
}

tenon_tensor *step_attend(const step_access *step, int64_t layer, const attention_inputs *given) {
    const model_settings *s = step->cache->settings;
    const layer_settings *own = &s->layer[layer];
    const step_shape *shape = step->shape;
    attention_inputs in = *given;
    if (step->keeps_nothing) {
        in.k = pass_on(step, layer, KEY_ROWS, in.k);
        in.v = pass_on(step, layer, VALUE_ROWS, in.v);
    } else if (!s->is_encoder) {
        in.k = remember(step, layer, KEY_ROWS, in.k);
        in.v = remember(step, layer, VALUE_ROWS, in.v);
    }
    char name[32];
    snprintf(name, sizeof name, "%sattention", in.prefix);
    int64_t columns = in.is_for_outputs ? shape->outputs : shape->tokens;
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, own->value_size, s->heads, columns, 1);
    tenon_tensor *result = tenon_tensor_name(tenon_graph_transient(step->graph, &layout), name);
    for (run_group group = {0}; group.first_run < shape->run_count;
         group.first_run += group.count) {
        const run_shape *each = group.each = &shape->runs[group.first_run];
        for (group.count = 1; group.first_run + group.count < shape->run_count &&
                              each[group.count].tokens == each->tokens &&
                              each[group.count].outputs == each->outputs;) {
            group.count++;
        }
        attend_group(step, own->kind, &in, &group, result, name);
        group.first_token += (int64_t)group.count * each->tokens;
        group.first_output += (int64_t)group.count * each->outputs;
    }
    return tenon_reshape(step->graph, result, own->value_size * s->heads, columns, 1, 1);
}
