#include "execution.h"

#include <stdlib.h>

bool check_is_lasting(const check_tensor *tensor) {
    return tensor->role != TRANSIENT && !tensor->swapped && !tensor->reshaped;
}

static const void *params_of(const check_node *node) {
    return node->params.size ? &node->params : NULL;
}

tenon_status check_query(const check_device *device, const check_case *c, uint32_t *op,
                         tenon_error *error) {
    tenon_operand layouts[TENSOR_LIMIT];
    for (int t = 1; t <= c->tensor_count; t++) {
        layouts[t] = check_image_of(c, t).layout;
    }
    tenon_status status = TENON_OK;
    for (const check_node *it = c->nodes; it < c->nodes + c->node_count && !status; it++) {
        const tenon_operand *inputs[TENON_MAX_INPUTS];
        for (int i = 0; i < TENON_MAX_INPUTS; i++) {
            inputs[i] = it->inputs[i] ? &layouts[it->inputs[i]] : NULL;
        }
        tenon_node node = {
            sizeof node,          it->op, "result", params_of(it), &layouts[it->output], inputs,
            check_input_count(it)};
        tenon_bid bid = TENON_INIT(tenon_bid);
        *op = it->op;
        status = tenon_device_query(device->context, device->index, &node, &bid, error);
    }
    return status;
}

static tenon_status create_buffer(check_execution *run, tenon_context *context, int t,
                                  tenon_error *error) {
    char name[32];
    snprintf(name, sizeof name, "tensor %d", t);
    tenon_buffer_config config = {sizeof config, .bytes = run->images[t].bytes, .name = name,
                                  .group = run->group};
    if (run->c->tensors[t].role == WEIGHT) {
        config.flags = TENON_BUFFER_CONSTANT;
        config.memory = run->images[t].layout.memory;
    }
    return tenon_buffer_create(context, &config, &run->buffers[t], error);
}

static void build_graph(check_execution *run) {
    const check_case *c = run->c;
    tenon_tensor **tensors = run->tensors;
    for (int t = 1; t <= c->tensor_count; t++) {
        const tenon_operand *layout = &run->images[t].layout;
        int base = c->tensors[t].swapped ? c->tensors[t].swapped : c->tensors[t].reshaped;
        if (run->buffers[t]) {
            tensors[t] = tenon_graph_tensor(run->graph, layout, run->buffers[t], layout->offset);
        } else if (base) {
            tensors[t] =
                tenon_graph_view(run->graph, tensors[base], layout,
                                 (uint64_t)tenon_row_bytes(layout->type, c->tensors[t].first));
        } else {
            tensors[t] = tenon_graph_transient(run->graph, layout);
        }
    }
    for (const check_node *it = c->nodes; it < c->nodes + c->node_count; it++) {
        tenon_tensor *inputs[TENON_MAX_INPUTS];
        for (int i = 0; i < TENON_MAX_INPUTS; i++) {
            inputs[i] = tensors[it->inputs[i]];
        }
        tenon_graph_op(run->graph, it->op, params_of(it), inputs, check_input_count(it),
                       tensors[it->output]);
    }
}

static tenon_status confirm_device(const tenon_plan *plan, uint32_t device, tenon_error *error) {
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(plan, i, &step) == TENON_OK; i++) {
        if (step.kind == TENON_STEP_NODE && step.device != device) {
            return TENON_FAIL(error, TENON_UNSUPPORTED, "the planner put it on another device");
        }
    }
    return TENON_OK;
}

tenon_status check_execution_begin(check_execution *run, const check_device *device,
                                   const check_case *c, const check_image *images,
                                   tenon_error *error) {
    tenon_context *context = device->context;
    *run = (check_execution){.c = c, .images = images, .context = context};
    tenon_status status = tenon_group_create(context, "case", &run->group, error);
    for (int t = 1; t <= c->tensor_count && !status; t++) {
        if (check_is_lasting(&c->tensors[t])) {
            status = create_buffer(run, context, t, error);
        }
    }
    status = status ? status : tenon_graph_create(context, &run->graph, error);
    if (status != TENON_OK) {
        return status;
    }
    build_graph(run);
    status = tenon_stream_create(context, &run->stream, error);
    status = status ? status : tenon_plan_create(run->stream, run->graph, &run->plan, error);
    return status ? status : confirm_device(run->plan, device->index, error);
}

bool check_is_claimed(const check_device *device, const check_case *c) {
    check_image images[TENSOR_LIMIT] = {0};
    for (int t = 1; t <= c->tensor_count; t++) {
        images[t] = check_image_of(c, t);
    }
    check_execution run;
    bool is_placed = check_execution_begin(&run, device, c, images, NULL) == TENON_OK;
    check_execution_end(&run);
    return is_placed;
}

tenon_status check_execution_reset(const check_execution *run, tenon_error *error) {
    tenon_status status = TENON_OK;
    for (int t = 1; t <= run->c->tensor_count && !status; t++) {
        const check_image *image = &run->images[t];
        if (run->buffers[t] && run->c->tensors[t].role != WEIGHT) {
            status =
                tenon_buffer_write(run->buffers[t], 0, image->layout.memory, image->bytes, error);
        }
    }
    return status;
}

tenon_status check_execute(check_execution *run, uint32_t threads, tenon_error *error) {
    tenon_status status = check_execution_reset(run, error);
    tenon_run_config config = {sizeof config, threads, .valid_length = run->c->valid_length};
    status = status ? status : tenon_plan_run(run->plan, &config, error);
    return status ? status : tenon_stream_wait(run->stream, error);
}

tenon_status check_execution_read(const check_execution *run, int tensor, check_image *image,
                                  tenon_error *error) {
    *image = run->images[tensor];
    image->layout.memory = image->bytes < SIZE_MAX ? malloc(image->bytes) : NULL;
    if (!image->layout.memory) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for a result");
    }
    return tenon_buffer_read(run->buffers[tensor], 0, image->layout.memory, image->bytes, error);
}

void check_execution_end(check_execution *run) {
    tenon_plan_destroy(run->plan);
    tenon_stream_destroy(run->stream);
    tenon_graph_destroy(run->graph);
    for (int t = 0; t < TENSOR_LIMIT; t++) {
        tenon_buffer_destroy(run->buffers[t]);
    }
    tenon_group_destroy(run->group);
}
