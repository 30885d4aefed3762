#include "survey.h"

struct surveyor {
    struct survey *survey;
    struct owner **by_buffer; /* a hash table */
    size_t slots;
    /* Of the graph in hand. */
    const struct binding *bindings;
    struct owner **by_storage;
    struct use *uses; /* by tensor */
};

static struct binding binding_of(const struct surveyor *surveyor, const struct storage *storage) {
    return surveyor->bindings ? surveyor->bindings[storage->index]
                              : (struct binding){storage->buffer, storage->offset};
}

static void find_owner(const struct surveyor *surveyor, const struct storage *storage) {
    struct survey *survey = surveyor->survey;
    tenon_buffer *buffer = binding_of(surveyor, storage).buffer;
    struct owner **slot = &surveyor->by_storage[storage->index];
    if (buffer) {
        size_t at = ((uintptr_t)buffer * UINT64_C(0x9e3779b97f4a7c15) >> 32) % surveyor->slots;
        while (surveyor->by_buffer[at] && surveyor->by_buffer[at]->buffer != buffer) {
            at = (at + 1) % surveyor->slots;
        }
        slot = &surveyor->by_buffer[at];
    }
    if (!*slot) {
        *slot = &survey->owners[survey->owner_count];
        **slot = (struct owner){.life.bytes = storage->bytes,
                                .buffer = buffer,
                                .index = survey->owner_count++,
                                .is_new = buffer && !buffer->is_settled};
    }
    surveyor->by_storage[storage->index] = *slot;
}

static const tenon_operand *add_use(const struct surveyor *surveyor, const tenon_operand *layout,
                                    bool is_written) {
    if (!layout) {
        return NULL;
    }
    const tenon_tensor *x = tensor_of(layout);
    struct use *use = &surveyor->uses[x->index];
    struct owner *owner = surveyor->by_storage[x->storage->index];
    tenon_operand *operand = &use->traced.operand;
    if (!use->tensor) {
        use->tensor = x;
        use->offset = layout->offset;
        *operand = *layout;
        operand->memory = owner;
        operand->offset += binding_of(surveyor, x->storage).offset;
        if (owner->buffer && buffer_is_constant(owner->buffer)) {
            operand->flags = TENON_OPERAND_CONSTANT;
            use->traced.weight = owner->buffer;
            use->traced.weight_offset = operand->offset;
        }
    }
    owner->is_used = true;
    owner->readers += !is_written;
    owner->writers += is_written;
    return operand;
}

static tenon_status add_node(const struct surveyor *surveyor, const tenon_graph *graph,
                             const struct graph_node *given, uint32_t index) {
    struct survey *survey = surveyor->survey;
    struct surveyed_node *it = arena_array(
        &survey->arena, 1, sizeof *it + survey->context->device_count * sizeof(struct offer));
    const tenon_operand **inputs =
        ARENA_NEW(&survey->arena, const tenon_operand *, given->node.input_count);
    if (!it || !inputs) {
        return OUT_OF_MEMORY(survey->error);
    }
    *it = (struct surveyed_node){given->node, graph, index, survey->node_count};
    it->node.name = node_name(given);
    collect_offers(survey->context, &it->node, it->offers);
    for (uint32_t i = 0; i < it->node.input_count; i++) {
        inputs[i] = add_use(surveyor, it->node.inputs[i], false);
    }
    it->node.inputs = inputs;
    it->node.output = add_use(surveyor, it->node.output, true);
    survey->nodes[survey->node_count++] = it;
    return TENON_OK;
}

static tenon_status add_graph(struct surveyor *surveyor, const tenon_graph *graph) {
    struct survey *survey = surveyor->survey;
    surveyor->by_storage = ARENA_NEW(&survey->arena, struct owner *, graph->storage_count);
    surveyor->uses = ARENA_NEW(&survey->arena, struct use, graph->tensor_count);
    if (!surveyor->by_storage || !surveyor->uses) {
        return OUT_OF_MEMORY(survey->error);
    }
    for (const struct storage *it = graph->storages; it; it = it->next) {
        find_owner(surveyor, it);
    }
    uint32_t index = 0;
    for (const struct graph_node *it = graph->nodes; it; it = it->next) {
        TRY(add_node(surveyor, graph, it, index++));
    }
    for (uint32_t i = 0; i < graph->tensor_count; i++) {
        tenon_operand *x = &surveyor->uses[i].traced.operand;
        const struct owner *owner = owner_of(x);
        if (owner && !owner->buffer && owner->writers == 1) {
            x->flags = TENON_OPERAND_INTERNAL;
            x->readers = owner->readers;
        }
    }
    return TENON_OK;
}

tenon_status survey_graphs(struct survey *survey, const tenon_graph *const *graphs, uint32_t count,
                           const struct binding *bindings) {
    uint64_t nodes = 0, storages = 0;
    for (uint32_t i = 0; i < count; i++) {
        TRY(tenon_graph_status(graphs[i], survey->error));
        nodes += graphs[i]->node_count;
        storages += graphs[i]->storage_count;
    }
    if (nodes + storages > UINT32_MAX / 4) {
        return OUT_OF_MEMORY(survey->error);
    }
    struct surveyor surveyor = {survey, .slots = 2 * (size_t)storages + 1, .bindings = bindings};
    surveyor.by_buffer = ARENA_NEW(&survey->arena, struct owner *, surveyor.slots);
    survey->nodes = ARENA_NEW(&survey->arena, struct surveyed_node *, (size_t)nodes);
    survey->owners = ARENA_NEW(&survey->arena, struct owner, (size_t)storages);
    if (!surveyor.by_buffer || !survey->nodes || !survey->owners) {
        return OUT_OF_MEMORY(survey->error);
    }
    for (uint32_t i = 0; i < count; i++) {
        TRY(add_graph(&surveyor, graphs[i]));
    }
    return TENON_OK;
}

void survey_lifetimes(struct survey *survey) {
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        survey->owners[i].life.first = UINT32_MAX;
    }
    struct lifetime **end = &survey->transients;
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const tenon_node *node = &survey->nodes[n]->node;
        for (uint32_t i = 0; i <= node->input_count; i++) {
            struct owner *owner = owner_of(node_operand(node, i));
            if (!owner) {
                continue;
            }
            if (owner->life.first > n && !owner->buffer) {
                *end = &owner->life;
                end = &owner->life.next;
            }
            owner->life.first = (uint32_t)min_u64(owner->life.first, n);
            owner->life.last = n;
        }
    }
}
