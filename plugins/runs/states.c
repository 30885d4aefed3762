#include "runs/states.h"

enum { STATES = 5 }; /* gated_delta's input */

bool is_gather(const tenon_node *node) {
    if (node->op != TENON_OP_GET_ROWS) {
        return false;
    }
    const tenon_operand *cache = node->inputs[0];
    return !tenon_index_skips(node->params) && cache->type == TENON_TYPE_F32 &&
           !(cache->flags & TENON_OPERAND_CONSTANT) && tenon_has_dense_rows(cache) &&
           cache->shape[2] * cache->shape[3] == 1 && tenon_elements(node->inputs[1]) == 1;
}

static bool is_step(const tenon_node *node, const tenon_node *gather) {
    if (node->op != TENON_OP_GATED_DELTA) {
        return false;
    }
    tenon_recurrence_params params;
    tenon_read_sized(&params, sizeof params, node->params);
    const tenon_operand *states = node->inputs[STATES];
    return params.snapshots == 0 && states->shape[3] == 1 && tenon_elements(states) > 0 &&
           node->output->type == TENON_TYPE_F32 && tenon_is_dense(node->output) &&
           (!gather ||
            (consumes(states, gather->output) && !meets(node->output, gather->inputs[0]) &&
             !meets(node->output, gather->inputs[1])));
}

bool can_replace_state(const tenon_node *gather, const tenon_operand *kept) {
    const tenon_operand *cache = gather->inputs[0];
    uint64_t stride = (uint64_t)cache->strides[1];
    return !meets(kept, gather->inputs[1]) &&
           (!meets(kept, cache) || (kept->offset >= cache->offset && stride >= tenon_span(kept) &&
                                    (kept->offset - cache->offset) % stride == 0));
}

static bool is_return(const state_trip *trip, const tenon_node *node) {
    const tenon_operand *result = trip->node->output, *kept = node->output;
    tenon_operand state =
        tenon_dense(TENON_TYPE_F32, tenon_elements(trip->node->inputs[STATES]), 1, 1, 1);
    state.memory = result->memory;
    state.offset = result->offset + tenon_span(result) - tenon_span(&state);
    if (node->op != TENON_OP_COPY || !is_reshaped(node->inputs[0], &state) ||
        kept->type != TENON_TYPE_F32 || !tenon_is_dense(kept) || meets(kept, result)) {
        return false;
    }
    for (int i = 0; i < STATES; i++) {
        if (meets(kept, trip->node->inputs[i])) {
            return false;
        }
    }
    const tenon_operand *states = trip->node->inputs[STATES];
    return trip->gather ? can_replace_state(trip->gather, kept)
                        : !meets(kept, states) || is_reshaped(kept, states);
}

state_trip find_state_trip(const tenon_node *const *nodes, uint32_t count) {
    state_trip trip = {.gather = is_gather(nodes[0]) ? nodes[0] : NULL};
    uint32_t *at = &trip.run.fitting;
    trip.run.inner = *at = trip.gather != NULL;
    if (*at < count && is_step(nodes[*at], trip.gather)) {
        trip.node = nodes[(*at)++];
        if (*at < count && is_return(&trip, nodes[*at])) {
            const tenon_operand *kept = nodes[(*at)++]->output;
            trip.kept = tenon_dense(TENON_TYPE_F32, tenon_elements(kept), 1, 1, 1);
            trip.kept.memory = kept->memory;
            trip.kept.offset = kept->offset;
            trip.run.is_full = true;
        }
        trip.run.taken = *at > 1 ? *at : 0;
    }
    return trip;
}
