#include "graph.h"

#include "layout.h"
#include "op_rules.h"

#include <stdlib.h>

tenon_status tenon_graph_create(tenon_context *context, tenon_graph **graph, tenon_error *error) {
    tenon_graph *created = calloc(1, sizeof *created);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    created->references = 1;
    created->context = context;
    created->nodes_end = &created->nodes;
    created->usage = (tenon_usage){sizeof created->usage, 1, USUAL_RUNS};
    *graph = created;
    return TENON_OK;
}

void tenon_graph_destroy(tenon_graph *graph) {
    if (graph && --graph->references == 0) {
        for (const struct storage *storage = graph->storages; storage; storage = storage->next) {
            tenon_buffer_destroy(storage->buffer);
        }
        arena_free(&graph->arena);
        free(graph);
    }
}

tenon_status tenon_graph_status(const tenon_graph *graph, tenon_error *error) {
    return graph->status ? TENON_FAIL(error, graph->status, "%s", graph->error.message) : TENON_OK;
}

tenon_tensor *tenon_graph_fail(tenon_graph *graph, tenon_status status, const char *message) {
    if (graph->status == TENON_OK) {
        graph->status = TENON_FAIL(&graph->error, status ? status : TENON_INVALID, "%s", message);
    }
    return NULL;
}

static void *allocate(tenon_graph *graph, size_t bytes) {
    void *memory = arena_array(&graph->arena, 1, bytes);
    return memory ? memory : tenon_graph_fail(graph, TENON_NO_MEMORY, "out of host memory");
}

static void *duplicate(tenon_graph *graph, const void *from, size_t bytes) {
    void *copy = allocate(graph, bytes);
    return copy && bytes ? memcpy(copy, from, bytes) : copy;
}

static bool can_grow(tenon_graph *graph) {
    if (graph->frozen) {
        tenon_graph_fail(graph, TENON_INVALID, "the graph was changed after it was planned");
    }
    return graph->status == TENON_OK;
}

void tenon_graph_expect(tenon_graph *graph, const tenon_usage *usage) {
    if (can_grow(graph)) {
        graph->status = tenon_check_sized(usage, "tenon_usage", &graph->error);
    }
    if (graph->status == TENON_OK) {
        tenon_read_sized(&graph->usage, sizeof graph->usage, usage);
        graph->usage.burst = graph->usage.burst ? graph->usage.burst : 1;
        graph->usage.runs = graph->usage.runs ? graph->usage.runs : USUAL_RUNS;
    }
}

static const char *name_or(const tenon_tensor *x, const char *placeholder) {
    const char *name = x->name ? x->name : x->storage->root->name;
    return name ? name : placeholder;
}

const char *tensor_name(const tenon_tensor *x) {
    return name_or(x, "unnamed");
}

const char *node_name(const struct graph_node *node) {
    return name_or(tensor_of(node->node.output), node->number);
}

static tenon_tensor *fail_tensor(tenon_graph *graph, const char *kind, const char *name,
                                 const tenon_operand *layout, const char *fault) {
    graph->status = TENON_FAIL(&graph->error, TENON_INVALID, "%s \"%s\" %s: %s", kind, name,
                               layout_text(layout).text, fault);
    return NULL;
}

static bool has_room(tenon_graph *graph, uint32_t count, uint32_t limit, const char *what) {
    if (count == limit) {
        graph->status = TENON_FAIL(&graph->error, TENON_INVALID,
                                   "the graph exceeds the limit of %u %s", limit, what);
    }
    return count < limit;
}

/* A null storage makes a new, transient one. */
static tenon_tensor *add_tensor(tenon_graph *graph, const tenon_operand *layout,
                                struct storage *storage) {
    if (!has_room(graph, graph->tensor_count, MAX_TENSORS, "tensors")) {
        return NULL;
    }
    tenon_tensor *x = allocate(graph, sizeof *x);
    if (x && !storage && (storage = allocate(graph, sizeof *storage))) {
        *storage = (struct storage){.next = graph->storages,
                                    .index = graph->storage_count++,
                                    .root = x,
                                    .bytes = tenon_span(layout),
                                    .alignment = layout_alignment(layout->type)};
        graph->storages = storage;
    }
    if (!x || !storage) {
        return NULL;
    }
    *x = (tenon_tensor){*layout, graph, storage, NULL, graph->tensor_count++};
    return x;
}

tenon_tensor *tenon_graph_tensor(tenon_graph *graph, const tenon_operand *layout,
                                 tenon_buffer *buffer, uint64_t offset) {
    if (!can_grow(graph)) {
        return NULL;
    }
    if (!buffer || buffer->context != graph->context) {
        return tenon_graph_fail(graph, TENON_INVALID, "a buffer is null, or another context's");
    }
    tenon_operand checked;
    const char *fault = layout_read(&checked, layout);
    fault = fault ? fault
                  : buffer_check_tensor(buffer, offset, tenon_span(&checked),
                                        layout_alignment(checked.type));
    if (fault) {
        return fail_tensor(graph, "tensor", buffer->name, &checked, fault);
    }
    tenon_tensor *x = add_tensor(graph, &checked, NULL);
    if (x) {
        x->name = buffer->name;
        x->storage->buffer = buffer_retain(buffer);
        x->storage->offset = offset;
    }
    return x;
}

tenon_tensor *tenon_graph_transient(tenon_graph *graph, const tenon_operand *layout) {
    if (!can_grow(graph)) {
        return NULL;
    }
    tenon_operand checked;
    const char *fault = layout_read(&checked, layout);
    return fault ? fail_tensor(graph, "tensor", "transient", &checked, fault)
                 : add_tensor(graph, &checked, NULL);
}

/* The same bytes as another type may need a stricter alignment of the storage. */
static const char *check_view_alignment(struct storage *storage, const tenon_operand *layout) {
    uint32_t alignment = layout_alignment(layout->type);
    if (layout->offset % alignment != 0) {
        return "its offset is not aligned for the type";
    }
    storage->alignment = (uint32_t)max_u64(storage->alignment, alignment);
    return storage->buffer
               ? buffer_check_tensor(storage->buffer, storage->offset, storage->bytes, alignment)
               : NULL;
}

tenon_tensor *tenon_graph_view(tenon_graph *graph, tenon_tensor *x, const tenon_operand *layout,
                               uint64_t offset) {
    if (!can_grow(graph)) {
        return NULL;
    }
    if (!x || x->graph != graph) {
        return tenon_graph_fail(graph, TENON_INVALID, "a view of null, or of another graph");
    }
    tenon_operand checked;
    const char *fault = layout_read(&checked, layout);
    checked.offset = add_saturating(x->layout.offset, offset);
    if (!fault && tenon_span(&checked) == 0) {
        checked.offset = 0;
    }
    if (!fault && add_saturating(checked.offset, tenon_span(&checked)) > x->storage->bytes) {
        fault = "it runs past the end of that tensor";
    }
    fault = fault ? fault : check_view_alignment(x->storage, &checked);
    return fault ? fail_tensor(graph, "view of", tensor_name(x), &checked, fault)
                 : add_tensor(graph, &checked, x->storage);
}

static const char *check_storage(const tenon_graph *graph, const tenon_node *node) {
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_tensor *x = tensor_of(node_operand(node, i));
        if (!x) {
            continue;
        }
        const struct storage *storage = x->storage;
        if (x->graph != graph) {
            return "a tensor is another graph's";
        }
        if (i < node->input_count && !storage->buffer && !storage->written && storage->bytes) {
            return "it reads a transient that no node has written";
        }
        if (i == node->input_count && storage->buffer && buffer_is_constant(storage->buffer)) {
            return "the destination is constant";
        }
    }
    return NULL;
}

static tenon_tensor *fail_node(tenon_graph *graph, const tenon_node *node, const char *fault) {
    tenon_error *error = &graph->error;
    const char *op = tenon_op_name(node->op);
    tenon_error_format(error, "%s #%u: %s", op ? op : "op", graph->node_count, fault);
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_operand *x = node_operand(node, i);
        if (x) {
            tenon_error_format(error, "%s; %s \"%s\" is %s", error->message,
                               i < node->input_count ? "input" : "destination",
                               tensor_name(tensor_of(x)), layout_text(x).text);
        }
    }
    graph->status = TENON_INVALID;
    return NULL;
}

/* Writes "#NUMBER" into zeroed text. snprintf would cost as much as the rest of adding a node. */
static void write_number(char *text, uint32_t number) {
    *text++ = '#';
    for (uint32_t rest = number / 10; rest; rest /= 10) {
        text++;
    }
    do {
        *text-- = (char)('0' + number % 10);
    } while (number /= 10);
}

static void add_node(tenon_graph *graph, const tenon_node *checked, const tenon_tensor *output) {
    struct graph_node *added =
        duplicate(graph, &(struct graph_node){.node = *checked}, sizeof *added);
    const void *inputs =
        duplicate(graph, checked->inputs, checked->input_count * sizeof *checked->inputs);
    uint32_t params_size = op_rule(checked->op)->params_size;
    void *params = checked->params ? duplicate(graph, checked->params, params_size) : NULL;
    if (params && checked->op == TENON_OP_CUSTOM) {
        tenon_custom_params *custom = params;
        custom->name = duplicate(graph, custom->name, strlen(custom->name) + 1);
        custom->data = custom->data ? duplicate(graph, custom->data, custom->data_bytes) : NULL;
    }
    if (added && graph->status == TENON_OK) {
        added->node.inputs = inputs;
        added->node.params = params;
        added->node.output = &output->layout;
        *graph->nodes_end = added;
        graph->nodes_end = &added->next;
        write_number(added->number, graph->node_count++);
    }
}

tenon_tensor *tenon_graph_op(tenon_graph *graph, uint32_t op, const void *params,
                             tenon_tensor *const *inputs, uint32_t input_count,
                             tenon_tensor *destination) {
    if (!can_grow(graph)) {
        return NULL;
    }
    if (input_count > TENON_MAX_INPUTS) {
        return tenon_graph_fail(graph, TENON_INVALID, "a node has too many inputs");
    }
    const tenon_operand *layouts[TENON_MAX_INPUTS];
    for (uint32_t i = 0; i < input_count; i++) {
        layouts[i] = inputs[i] ? &inputs[i]->layout : NULL;
    }
    tenon_node node = {.op = op,
                       .params = params,
                       .output = destination ? &destination->layout : NULL,
                       .inputs = layouts,
                       .input_count = input_count};
    struct checked_node checked;
    const char *fault = check_storage(graph, &node);
    fault = fault ? fault : check_node(&node, &checked);
    if (fault) {
        return fail_node(graph, &node, fault);
    }
    tenon_tensor *output = destination ? destination : add_tensor(graph, &checked.result, NULL);
    if (output) {
        output->storage->written = true;
        if (tenon_elements(&output->layout) > 0 &&
            has_room(graph, graph->node_count, MAX_NODES, "nodes")) {
            add_node(graph, &checked.node, output);
        }
    }
    return graph->status == TENON_OK ? output : NULL;
}

tenon_tensor *tenon_tensor_name(tenon_tensor *x, const char *name) {
    if (x && can_grow(x->graph)) {
        x->name = duplicate(x->graph, name, strlen(name) + 1);
    }
    return x;
}

const tenon_operand *tenon_tensor_layout(const tenon_tensor *x) {
    static const tenon_operand empty = {.size = sizeof empty, .type = TENON_TYPE_F32};
    return x ? &x->layout : &empty;
}
