#include "application.h"

tenon_graph *graph;
static tenon_context *context;
static tenon_stream *stream;
static tenon_plan *plan;

static void drop_graph(void) {
    tenon_plan_destroy(plan);
    tenon_graph_destroy(graph);
    plan = NULL;
    graph = NULL;
}

void restart_graph(void) {
    drop_graph();
    ASSERT_OK(tenon_graph_create(context, &graph, &test_error));
}

void open_application(const tenon_context_config *config) {
    ASSERT_OK(tenon_context_create(config, &context, &test_error));
    ASSERT_OK(tenon_stream_create(context, &stream, &test_error));
    restart_graph();
}

void close_application(void) {
    drop_graph();
    tenon_stream_destroy(stream);
    tenon_context_destroy(context);
}

static tenon_tensor *lasting(tenon_operand layout, void *memory) {
    tenon_buffer_config config = {sizeof config, .bytes = tenon_span(&layout), .memory = memory};
    tenon_buffer *buffer;
    ASSERT_OK(tenon_buffer_create(context, &config, &buffer, &test_error));
    tenon_tensor *x = tenon_graph_tensor(graph, &layout, buffer, 0);
    tenon_buffer_destroy(buffer);
    return x;
}

tenon_tensor *matrix(uint32_t type, int64_t n0, int64_t n1, void *memory) {
    return lasting(tenon_dense(type, n0, n1, 1, 1), memory);
}

tenon_tensor *blank(uint32_t type, int64_t n0, int64_t n1, int64_t n2, int64_t n3) {
    return lasting(tenon_dense(type, n0, n1, n2, n3), NULL);
}

tenon_status run_application(void) {
    tenon_status status = plan ? TENON_OK : tenon_plan_create(stream, graph, &plan, &test_error);
    status = status ? status : tenon_plan_run(plan, NULL, &test_error);
    return status ? status : tenon_stream_wait(stream, &test_error);
}
