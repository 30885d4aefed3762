#include "rig.h"

#include <stdlib.h>

tenon_context *context;
tenon_graph *graph;
tenon_stream *stream;
tenon_plan *plan;

tenon_status open_rig(const char *options) {
    char all[256];
    snprintf(all, sizeof all, GPU ".proof=0,%s", options ? options : "");
    tenon_context_config config = {sizeof config, .backend = GPU, .options = all, .strict = 1};
    tenon_status status = tenon_context_create(&config, &context, &test_error);
    status = status ? status : tenon_graph_create(context, &graph, &test_error);
    return status ? status : tenon_stream_create(context, &stream, &test_error);
}

void close_rig(void) {
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    tenon_graph_destroy(graph);
    tenon_context_destroy(context);
    plan = NULL, stream = NULL, graph = NULL, context = NULL;
    assert_nothing_is_held();
}

void assert_skipped(const char *reason) {
    ck_assert_int_ne(open_rig(NULL), TENON_OK);
    ck_assert_msg(strstr(test_error.message, reason), "%s", test_error.message);

    ASSERT_OK(tenon_context_create(NULL, &context, &test_error));
    tenon_plugin_report report = TENON_INIT(tenon_plugin_report);
    for (uint32_t i = 0; i == 0 || strcmp(report.name, GPU) != 0; i++) {
        ASSERT_OK(tenon_context_plugin(context, i, &report));
    }
    ck_assert_ptr_nonnull(strstr(report.skipped, reason));
    close_rig();
}

found_gpu find_gpu(void) {
    for (found_gpu it = {0, TENON_INIT(tenon_device_report)};; it.index++) {
        ASSERT_OK(tenon_context_device(context, it.index, &it.report));
        if (strcmp(it.report.name, GPU ":0") == 0) {
            return it;
        }
    }
}

stored zeroed(uint32_t type, int64_t n0, int64_t n1, uint32_t flags) {
    tenon_operand layout = tenon_dense(type, n0, n1, 1, 1);
    tenon_buffer_config config = {sizeof config, flags, .bytes = tenon_span(&layout)};
    stored x;
    ASSERT_OK(tenon_buffer_create(context, &config, &x.buffer, &test_error));
    x.tensor = tenon_graph_tensor(graph, &layout, x.buffer, 0);
    tenon_buffer_destroy(x.buffer);
    return x;
}

stored filled(int64_t n0, int64_t n1, float value) {
    stored x = zeroed(TENON_TYPE_F32, n0, n1, 0);
    float *values = malloc(n0 * n1 * sizeof *values);
    for (int64_t i = 0; i < n0 * n1; i++) {
        values[i] = value;
    }
    ASSERT_OK(tenon_buffer_write(x.buffer, 0, values, n0 * n1 * sizeof *values, &test_error));
    free(values);
    return x;
}

void assert_filled(stored x, float value) {
    uint64_t bytes = tenon_buffer_bytes(x.buffer), right = 0;
    float *values = malloc(bytes);
    ASSERT_OK(tenon_buffer_read(x.buffer, 0, values, bytes, &test_error));
    while (right < bytes / sizeof *values && values[right] == value) {
        right++;
    }
    free(values);
    ck_assert_uint_eq(right, bytes / sizeof *values);
}

tenon_status run_rig(const tenon_run_config *config) {
    tenon_status status = plan ? TENON_OK : tenon_plan_create(stream, graph, &plan, &test_error);
    status = status ? status : tenon_plan_run(plan, config, &test_error);
    return status ? status : tenon_stream_wait(stream, &test_error);
}
