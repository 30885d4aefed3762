#include "recoder.h"

#include "gather.h"
#include "schemes.h"
#include "support/failure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { PIECE_VALUES = 1 << 20 };

static tenon_status open_stage(const recoder *coder, stage *place, size_t value_bytes,
                               tenon_error *error) {
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.bytes = coder->capacity * value_bytes;
    config.name = "rows being converted";
    bool fits = (uint64_t)coder->capacity <= SIZE_MAX / value_bytes;
    config.memory = place->memory = fits ? calloc(coder->capacity, value_bytes) : NULL;
    if (!place->memory) {
        return fail_memory(error, config.name);
    }
    return tenon_buffer_create(coder->context, &config, &place->buffer, error);
}

static void close_stage(stage *place) {
    tenon_buffer_destroy(place->buffer);
    free(place->memory);
}

tenon_status recoder_open(recoder *coder, tenon_context *context, int64_t longest_row,
                          tenon_error *error) {
    coder->context = context;
    coder->capacity = longest_row > PIECE_VALUES ? longest_row : PIECE_VALUES;
    TRY(open_stage(coder, &coder->gathered, sizeof(int64_t), error));
    TRY(open_stage(coder, &coder->decoded, sizeof(float), error));
    TRY(open_stage(coder, &coder->encoded, sizeof(float), error));
    return tenon_stream_create(context, &coder->stream, error);
}

void recoder_close(recoder *coder) {
    tenon_stream_destroy(coder->stream);
    close_stage(&coder->gathered);
    close_stage(&coder->decoded);
    close_stage(&coder->encoded);
}

/* Moves the rows from the stage `at` to `next`, in another type, unless they need no change. */
static tenon_status advance(const recoder *coder, const char *name, tenon_operand *layout,
                            const stage **at, uint32_t type, const stage *next,
                            tenon_error *error) {
    tenon_operand to = tenon_dense(type, layout->shape[0], layout->shape[1], 1, 1);
    if (tenon_same_layout(layout, &to)) {
        return TENON_OK;
    }
    tenon_graph *graph;
    TRY(tenon_graph_create(coder->context, &graph, error));
    tenon_tensor *result = tenon_tensor_name(tenon_graph_tensor(graph, &to, next->buffer, 0), name);
    tenon_copy(graph, tenon_graph_tensor(graph, layout, (*at)->buffer, 0), result);
    tenon_plan *plan = NULL;
    tenon_status status = tenon_plan_create(coder->stream, graph, &plan, error);
    status = status == TENON_OK ? tenon_plan_run(plan, NULL, error) : status;
    status = status == TENON_OK ? tenon_stream_wait(coder->stream, error) : status;
    tenon_plan_destroy(plan);
    tenon_graph_destroy(graph);
    *layout = to;
    *at = next;
    return status;
}

static void change_values(const planned_tensor *tensor, float *values, int64_t count) {
    for (int64_t i = 0; tensor->change != NO_CHANGE && i < count; i++) {
        values[i] = tensor->change == ADD_ONE ? values[i] + 1 : -expf(values[i]);
    }
}

/* COPY lets a float be a NaN or overflow, and saturates a block's scale. */
static tenon_status check_values(const planned_tensor *tensor, const float *values, int64_t count,
                                 tenon_error *error) {
    float reach = tensor->type == tensor->source.type ? FLT_MAX : type_reach(tensor->type);
    int64_t at = 0;
    while (at < count && fabsf(values[at]) <= reach) {
        at++;
    }
    if (at == count) {
        return TENON_OK;
    }
    if (isfinite(values[at])) {
        return TENON_FAIL(error, TENON_NOT_FINITE, "tensor %s holds %g, which is too large for %s",
                          tensor->source.name, (double)values[at], tenon_type(tensor->type)->name);
    }
    return TENON_FAIL(error, TENON_NOT_FINITE, "tensor %s holds %s", tensor->source.name,
                      isnan(values[at]) ? "a NaN" : "an infinity");
}

tenon_status recode_rows(recoder *coder, const planned_tensor *tensor, int64_t first, int64_t rows,
                         const void **bytes, tenon_error *error) {
    const char *name = tensor->source.name;
    const stage *at = &coder->gathered;
    tenon_operand layout = gather_rows(tensor, first, rows, at->memory);
    bool keeps_bits = tensor->type == layout.type && tensor->change == NO_CHANGE;
    *bytes = at->memory;
    if (tenon_type_is_integer(tensor->type)) {
        return TENON_OK;
    }
    TRY(advance(coder, name, &layout, &at, TENON_TYPE_F32, &coder->decoded, error));
    change_values(tensor, at->memory, tenon_elements(&layout));
    TRY(check_values(tensor, at->memory, tenon_elements(&layout), error));
    if (!keeps_bits) {
        TRY(advance(coder, name, &layout, &at, tensor->type, &coder->encoded, error));
        *bytes = at->memory;
    }
    return TENON_OK;
}
