/* A run reads one slot and writes another, so that a failed step leaves the first as it was. */
#include "access.h"

#include <tenon/builders.h>

/* A step that keeps nothing starts from zeros, and writes to a transient. */
static tenon_tensor *slot_part(const step_access *step, int64_t layer, uint32_t slot,
                               const tenon_operand *layout, uint64_t offset) {
    return step->keeps_nothing
               ? tenon_fill(step->graph, tenon_graph_transient(step->graph, layout), 0)
               : tenon_graph_tensor(step->graph, layout, step->cache->slots[slot].buffers[layer],
                                    offset);
}

static tenon_tensor *matrices_in(const step_access *step, int64_t layer, uint32_t slot) {
    tenon_operand layout = slot_matrices(step->cache->settings);
    return slot_part(step, layer, slot, &layout, 0);
}

static tenon_tensor *inputs_in(const step_access *step, int64_t layer, uint32_t slot) {
    tenon_operand before = slot_matrices(step->cache->settings);
    tenon_operand layout = slot_inputs(step->cache->settings);
    return slot_part(step, layer, slot, &layout, tenon_span(&before));
}

tenon_tensor *step_convolve(const step_access *step, int64_t layer, tenon_tensor *x,
                            tenon_tensor *filters) {
    tenon_graph *graph = step->graph;
    const model_settings *s = step->cache->settings;
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    window.groups = (uint32_t)delta_channels(s);
    tenon_tensor *result = tenon_transient_like(graph, x, TENON_TYPE_F32);
    int64_t first = 0;
    for (uint32_t i = 0; i < step->shape->run_count; first += step->shape->runs[i++].tokens) {
        const run_shape *run = &step->shape->runs[i];
        tenon_tensor *fresh = tenon_transpose(graph, tenon_slice(graph, x, 1, first, run->tokens));
        tenon_tensor *line = tenon_concat(graph, inputs_in(step, layer, run->from_slot), fresh, 0);
        tenon_copy(graph, tenon_slice(graph, line, 0, run->tokens, s->delta_taps - 1),
                   inputs_in(step, layer, run->to_slot));
        tenon_tensor *inputs[] = {tenon_permute(graph, filters, 0, 2, 3, 1),
                                  tenon_permute(graph, line, 0, 2, 1, 3)};
        tenon_tensor *own = tenon_slice(graph, result, 1, first, run->tokens);
        tenon_graph_op(graph, TENON_OP_CONV_2D, &window, inputs, 2,
                       tenon_permute(graph, own, 1, 2, 0, 3));
    }
    return result;
}

tenon_tensor *step_recur(const step_access *step, int64_t layer, const delta_inputs *in) {
    tenon_graph *graph = step->graph;
    tenon_tensor *joined =
        step->shape->run_count > 1 ? tenon_transient_like(graph, in->v, TENON_TYPE_F32) : NULL;
    int64_t first = 0;
    for (uint32_t i = 0; i < step->shape->run_count; first += step->shape->runs[i++].tokens) {
        const run_shape *run = &step->shape->runs[i];
        tenon_tensor *own[] = {in->q, in->k, in->v, in->decay, in->beta};
        for (size_t k = 0; k < sizeof own / sizeof *own; k++) {
            own[k] = tenon_slice(graph, own[k], 2, first, run->tokens);
        }
        tenon_recurrence out = tenon_gated_delta(graph, own[0], own[1], own[2], own[3], own[4],
                                                 matrices_in(step, layer, run->from_slot), 0);
        tenon_copy(graph, out.states, matrices_in(step, layer, run->to_slot));
        if (!joined) {
            return out.results;
        }
        tenon_copy(graph, out.results, tenon_slice(graph, joined, 2, first, run->tokens));
    }
    return joined;
}
