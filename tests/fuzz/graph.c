/* Builds a graph through the public API, plans it, and runs it on the reference if it is small. */
#include "graph_program.h"
#include "support/fakes.h"

enum { MAX_TENSORS = 32, MAX_BUFFER_BYTES = 2 * FAKE_CARD_BYTES, MAX_NANOSECONDS = 200000 };

typedef struct buffer {
    tenon_buffer *handle;
    uint8_t *contents; /* null if it is too large to have any */
    bool is_constant;
    uint8_t fill;
} buffer;

typedef struct program {
    bytes rest;
    program_heading heading;
    tenon_context *context;
    tenon_group *group;
    tenon_graph *graph;
    tenon_tensor *tensors[1 + MAX_TENSORS];
    buffer buffers[MAX_TENSORS];
    uint32_t tensor_count, buffer_count;
    bool is_large;
} program;

static bool take(program *p, void *to, size_t size) {
    if (size > p->rest.size) {
        return false;
    }
    memcpy(to, p->rest.data, size);
    p->rest = (bytes){p->rest.data + size, p->rest.size - size};
    return true;
}

static int64_t number(const program *p, uint8_t index) {
    program_number n = p->heading.numbers[index % PROGRAM_NUMBERS];
    return (int64_t)(((uint64_t)n.base << n.shift % 64) + (uint64_t)n.nudge);
}

static tenon_tensor *tensor(const program *p, uint8_t index) {
    return p->tensors[index % (p->tensor_count + 1)];
}

static void add_tensor(program *p, tenon_tensor *x) {
    p->tensors[++p->tensor_count] = x;
    const tenon_operand *layout = tenon_tensor_layout(x);
    p->is_large |=
        tenon_span(layout) > MAX_BUFFER_BYTES || tenon_elements(layout) > MAX_BUFFER_BYTES;
}

static tenon_operand layout_of(const program *p, const tensor_step *step) {
    int64_t n[TENON_RANK];
    int order[TENON_RANK] = {0, 1, 2, 3};
    int style = step->style % STRIDE_STYLES;
    if (style == STRIDES_SWAPPED) {
        int a = step->strides[0] % TENON_RANK, b = step->strides[1] % TENON_RANK;
        order[a] = b;
        order[b] = a;
    }
    for (int d = 0; d < TENON_RANK; d++) {
        n[d] = number(p, step->shape[order[d]]);
    }
    const tenon_operand dense = tenon_dense(step->type, n[0], n[1], n[2], n[3]);
    tenon_operand layout = dense;
    for (int d = 0; d < TENON_RANK; d++) {
        uint64_t given = number(p, step->strides[d]), plain = dense.strides[order[d]];
        layout.shape[d] = dense.shape[order[d]];
        layout.strides[d] = (int64_t)(style == STRIDES_GIVEN    ? given
                                      : style == STRIDES_PADDED ? plain * given
                                                                : plain);
    }
    return layout;
}

static uint8_t fill_byte(uint8_t fill, uint32_t at) {
    uint8_t noise = (at + fill) * 2654435761u >> 24;
    const uint8_t kinds[FILL_KINDS] = {[FILL_INDICES] = (at % 8 == 0) * (noise % (fill / 4 + 1)),
                                       [FILL_FLOATS] = 0x30 | (noise & 0x8f),
                                       [FILL_NOISE] = noise};
    return kinds[fill % FILL_KINDS];
}

/* A large buffer wraps memory that is not there, which planning must not touch. */
static tenon_buffer *add_buffer(program *p, const tensor_step *step, uint64_t size) {
    static uint64_t nothing;
    buffer *it = &p->buffers[p->buffer_count];
    bool is_large = size > MAX_BUFFER_BYTES;
    *it = (buffer){.contents = is_large ? NULL : malloc(size ? size : 1),
                   .is_constant = step->flags & BUFFER_CONSTANT,
                   .fill = step->fill};
    for (uint32_t at = 0; it->contents && at < size; at++) {
        it->contents[at] = fill_byte(step->fill, at);
    }
    tenon_buffer_config config = {sizeof config, it->is_constant ? TENON_BUFFER_CONSTANT : 0, size,
                                  .group = step->flags & BUFFER_GROUPED ? p->group : NULL,
                                  .memory = is_large                       ? (void *)&nothing
                                            : step->flags & BUFFER_WRAPPED ? it->contents
                                                                           : NULL};
    if (!succeeded(tenon_buffer_create(p->context, &config, &it->handle, &fuzz_error))) {
        free(it->contents);
        return NULL;
    }
    REQUIRE(config.memory || !tenon_buffer_write(it->handle, 0, it->contents, size, NULL));
    p->is_large |= is_large;
    p->buffer_count++;
    return it->handle;
}

/* 0 if the host refuses the layout. */
static uint64_t span_of(const program *p, const tenon_operand *layout) {
    tenon_graph *trial;
    REQUIRE(!tenon_graph_create(p->context, &trial, NULL));
    uint64_t span = tenon_span(tenon_tensor_layout(tenon_graph_transient(trial, layout)));
    tenon_graph_destroy(trial);
    return span;
}

static tenon_tensor *make_tensor(program *p, int kind, const tensor_step *step) {
    tenon_operand layout = layout_of(p, step);
    uint64_t offset = number(p, step->offset);
    if (kind == STEP_TRANSIENT) {
        return tenon_graph_transient(p->graph, &layout);
    }
    if (kind == STEP_VIEW) {
        return tenon_graph_view(p->graph, tensor(p, step->source), &layout, offset);
    }
    uint32_t source = step->source % (p->buffer_count + 1);
    tenon_buffer *home =
        source ? p->buffers[source - 1].handle : add_buffer(p, step, offset + span_of(p, &layout));
    return tenon_graph_tensor(p->graph, &layout, home, offset);
}

/* A node that the graph takes must be a valid one to ask about. */
static void add_node(program *p, const node_step *step) {
    union {
        uint32_t words[PROGRAM_PARAMS_BYTES / sizeof(uint32_t)];
        tenon_custom_params custom;
    } params = {{step->params_size % (PROGRAM_PARAMS_BYTES + 1)}};
    memcpy(params.words + 1, step->params, sizeof step->params);
    if (step->op == TENON_OP_CUSTOM) {
        params.custom =
            (tenon_custom_params){sizeof params.custom, step->params[0] % sizeof step->params,
                                  step->params[1] ? "plain" : "acme.op", step->params};
    }
    tenon_tensor *inputs[COUNT(step->inputs)], *destination = tensor(p, step->destination);
    const tenon_operand *layouts[COUNT(step->inputs)];
    for (size_t i = 0; i < COUNT(step->inputs); i++) {
        inputs[i] = tensor(p, step->inputs[i]);
        layouts[i] = inputs[i] ? tenon_tensor_layout(inputs[i]) : NULL;
    }
    const tenon_node node = {sizeof node,
                             step->op,
                             NULL,
                             step->params_size ? &params : NULL,
                             destination ? tenon_tensor_layout(destination) : NULL,
                             layouts,
                             step->input_count % (COUNT(step->inputs) + 1)};
    uint32_t device;
    tenon_bid bid = TENON_INIT(tenon_bid);
    tenon_status answer = tenon_context_query(p->context, &node, &device, &bid, &fuzz_error);
    succeeded(answer);
    tenon_tensor *result =
        tenon_graph_op(p->graph, node.op, node.params, inputs, node.input_count, destination);
    REQUIRE(!result || answer != TENON_INVALID);
    REQUIRE(!result == (tenon_graph_status(p->graph, NULL) != TENON_OK));
    if (!destination) {
        add_tensor(p, tenon_tensor_name(result, "result"));
    }
}

static void build(program *p) {
    for (uint8_t kind; p->tensor_count < MAX_TENSORS && take(p, &kind, 1);) {
        tensor_step new_tensor;
        node_step new_node;
        kind %= STEP_KINDS;
        if (kind == STEP_NODE && take(p, &new_node, sizeof new_node)) {
            add_node(p, &new_node);
        } else if (kind != STEP_NODE && take(p, &new_tensor, sizeof new_tensor)) {
            add_tensor(p, make_tensor(p, kind, &new_tensor));
        } else {
            return;
        }
    }
}

static bool is_quick(const tenon_plan *plan) {
    bool quick = true;
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(plan, i, &step) == TENON_OK; i++) {
        REQUIRE(step.name && step.producers[0] < (int32_t)i);
        quick &= step.nanoseconds <= MAX_NANOSECONDS;
    }
    return quick;
}

static bool run(const program *p, tenon_stream *stream, tenon_plan *plan) {
    const program_heading *heading = &p->heading;
    tenon_run_config config = {sizeof config, .valid_length = number(p, heading->valid_length)};
    bool ran = succeeded(tenon_plan_run(plan, &config, &fuzz_error)) &&
               succeeded(tenon_stream_wait(stream, &fuzz_error));
    if (heading->bound_tensor && p->buffer_count) {
        const tenon_binding binding = {sizeof binding, tensor(p, heading->bound_tensor),
                                       p->buffers[heading->bound_buffer % p->buffer_count].handle,
                                       number(p, heading->bound_offset)};
        config.bindings = (const tenon_binding *[]){&binding};
        config.binding_count = 1;
        succeeded(tenon_plan_run(plan, &config, &fuzz_error));
        succeeded(tenon_stream_wait(stream, &fuzz_error));
    }
    return ran;
}

static bool plan_and_run(const program *p) {
    tenon_stream *stream;
    tenon_plan *plan = NULL;
    REQUIRE(!tenon_stream_create(p->context, &stream, NULL));
    if (p->heading.machine & 128) {
        succeeded(tenon_graph_place(p->graph, &fuzz_error));
    }
    bool accepted = succeeded(tenon_plan_create(stream, p->graph, &plan, &fuzz_error));
    if (accepted) {
        REQUIRE(tenon_graph_status(p->graph, NULL) == TENON_OK);
        if (is_quick(plan) && !p->is_large && !p->heading.machine) {
            accepted = run(p, stream, plan);
        }
    }
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    return accepted;
}

/* A constant one must be as it was. */
static void release_buffer(const buffer *it) {
    static uint8_t now[MAX_BUFFER_BYTES];
    uint64_t size = tenon_buffer_bytes(it->handle);
    if (it->is_constant && it->contents) {
        REQUIRE(!tenon_buffer_read(it->handle, 0, now, size, NULL));
        for (uint32_t at = 0; at < size; at++) {
            REQUIRE(now[at] == fill_byte(it->fill, at));
        }
    }
    tenon_buffer_destroy(it->handle);
    free(it->contents);
}

bool fuzz_run(bytes input) {
    program p = {.rest = input, .context = fuzz_context()};
    if (!take(&p, &p.heading, sizeof p.heading)) {
        return false;
    }
    if (p.heading.machine) {
        tenon_context_config config = {sizeof config,
                                       .backend = p.heading.machine & 64 ? "card,chip" : ""};
        fakes_link(&config, p.heading.machine);
        REQUIRE(succeeded(tenon_context_create(&config, &p.context, &fuzz_error)));
    }
    REQUIRE(!tenon_group_create(p.context, "layer", &p.group, NULL));
    REQUIRE(!tenon_graph_create(p.context, &p.graph, NULL));
    build(&p);
    bool accepted = plan_and_run(&p);
    tenon_graph_destroy(p.graph);
    for (uint32_t i = 0; i < p.buffer_count; i++) {
        release_buffer(&p.buffers[i]);
    }
    tenon_group_destroy(p.group);
    if (p.heading.machine) {
        fakes_close(p.context);
    }
    return accepted;
}
