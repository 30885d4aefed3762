/* The ceiling of a device with its own memory: its driver's copy between two buffers. */
#include "../cli.h"
#include "ceilings.h"

#include <math.h>
#include <tenon/builders.h>

enum { COPY_TRIALS = 10, MOST_COPY_BYTES = 1 << 30 };

/* A buffer gets its home when a plan first uses it. */
static tenon_status give_homes(tenon_context *context, tenon_buffer *const buffers[2],
                               tenon_error *error) {
    tenon_graph *graph = NULL;
    tenon_stream *stream = NULL;
    tenon_plan *plan = NULL;
    tenon_operand value = tenon_dense(TENON_TYPE_F32, 1, 1, 1, 1);
    tenon_status status = tenon_graph_create(context, &graph, error);
    if (status == TENON_OK) {
        tenon_copy(graph, tenon_graph_tensor(graph, &value, buffers[0], 0),
                   tenon_graph_tensor(graph, &value, buffers[1], 0));
        status = tenon_stream_create(context, &stream, error);
    }
    status = status ? status : tenon_plan_create(stream, graph, &plan, error);
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    tenon_graph_destroy(graph);
    return status;
}

tenon_status bench_measure_copy(tenon_context *context, const tenon_device_report *device,
                                bench_ceilings *ceilings, tenon_error *error) {
    uint64_t bytes = (uint64_t)fmin(MOST_COPY_BYTES, (double)device->memory_bytes / 32);
    tenon_buffer_config config = {sizeof config, .bytes = bytes, .name = "copied"};
    tenon_buffer *buffers[2] = {NULL, NULL};
    tenon_status status = tenon_buffer_create(context, &config, &buffers[0], error);
    status = status ? status : tenon_buffer_create(context, &config, &buffers[1], error);
    status = status ? status : give_homes(context, buffers, error);
    bool is_on_device = status == TENON_OK &&
                        strcmp(tenon_buffer_home(buffers[0]), device->name) == 0 &&
                        strcmp(tenon_buffer_home(buffers[1]), device->name) == 0;
    for (int trial = 0; trial < COPY_TRIALS && is_on_device && !status; trial++) {
        double start = cli_seconds();
        status = tenon_buffer_copy(buffers[1], 0, buffers[0], 0, bytes, error);
        ceilings->copy = fmax(ceilings->copy, 2e-9 * (double)bytes / (cli_seconds() - start));
    }
    tenon_buffer_destroy(buffers[0]);
    tenon_buffer_destroy(buffers[1]);
    return status;
}
