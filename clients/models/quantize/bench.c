#include "bench.h"

#include "support/failure.h"

#include <stdlib.h>

tenon_status bench_open(workbench *bench, tenon_context *context, tenon_error *error) {
    *bench = (workbench){.context = context, .error = error};
    return tenon_stream_create(context, &bench->stream, error);
}

void bench_close(workbench *bench) {
    tenon_graph_destroy(bench->graph);
    tenon_stream_destroy(bench->stream);
}

tenon_status bench_reserve(const workbench *bench, host_array *array, int64_t count) {
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.bytes = (uint64_t)(count > 0 ? count : 1) * sizeof(float);
    config.name = "the values being converted";
    if (array->buffer && tenon_buffer_bytes(array->buffer) >= config.bytes) {
        return TENON_OK;
    }
    array_free(array);
    bool fits = (uint64_t)count <= SIZE_MAX / sizeof(float);
    config.memory = array->memory = fits ? calloc(1, config.bytes) : NULL;
    if (!array->memory) {
        return fail_memory(bench->error, config.name);
    }
    return tenon_buffer_create(bench->context, &config, &array->buffer, bench->error);
}

void array_free(host_array *array) {
    tenon_buffer_destroy(array->buffer);
    free(array->memory);
    *array = (host_array){0};
}

tenon_status bench_begin(workbench *bench) {
    tenon_graph_destroy(bench->graph);
    bench->graph = NULL;
    TRY(tenon_graph_create(bench->context, &bench->graph, bench->error));
    tenon_graph_expect(bench->graph, &(tenon_usage){sizeof(tenon_usage), .runs = 1});
    return TENON_OK;
}

tenon_status bench_run_plan(workbench *bench, tenon_plan *plan) {
    tenon_status status = tenon_plan_run(plan, NULL, bench->error);
    status = status ? status : tenon_stream_wait(bench->stream, bench->error);
    tenon_plan_destroy(plan);
    tenon_graph_destroy(bench->graph);
    bench->graph = NULL;
    return status;
}

tenon_status bench_run(workbench *bench) {
    tenon_plan *plan;
    TRY(tenon_plan_create(bench->stream, bench->graph, &plan, bench->error));
    return bench_run_plan(bench, plan);
}

tenon_tensor *bench_rows(const workbench *bench, const host_array *array, uint32_t type,
                         int64_t length, int64_t rows) {
    tenon_operand layout = tenon_dense(type, length, rows, 1, 1);
    return tenon_graph_tensor(bench->graph, &layout, array->buffer, 0);
}

tenon_tensor *bench_floats(const workbench *bench, const host_array *array, int64_t first,
                           int64_t length, int64_t rows) {
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, length, rows, 1, 1);
    return tenon_graph_tensor(bench->graph, &layout, array->buffer,
                              (uint64_t)first * sizeof(float));
}

tenon_tensor *bench_transposed(const workbench *bench, tenon_tensor *x) {
    return tenon_copy(bench->graph, tenon_transpose(bench->graph, x), NULL);
}

tenon_tensor *bench_product(const workbench *bench, tenon_tensor *a, tenon_tensor *b,
                            tenon_tensor *to) {
    return tenon_binary_into(bench->graph, TENON_OP_MATMUL, b, a, to);
}
