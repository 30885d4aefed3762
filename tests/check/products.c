/* For .ci/cross. It prints the CPU's tier. With any argument it then runs the products whose
 * instructions are counted, each between two calls of getppid, which show in qemu's trace; and
 * prints a line for each: the type, the columns and the multiply-adds. */
#include "system/idioms.h"

#include <stdlib.h>
#include <tenon/tenon.h>
#include <unistd.h>

enum { DEPTH = 512, ROWS = 256, PROMPT_COLUMNS = 12 };

static _Alignas(64) char weights[ROWS * DEPTH * 2];
static _Alignas(64) float inputs[PROMPT_COLUMNS * DEPTH], outputs[PROMPT_COLUMNS * ROWS];
static tenon_error error = {.size = sizeof error};

static void require(tenon_status status) {
    if (status != TENON_OK) {
        fprintf(stderr, "products: %s\n", error.message);
        exit(1);
    }
}

static tenon_tensor *wrap(tenon_context *context, tenon_graph *graph, void *memory, uint32_t flags,
                          tenon_operand layout) {
    tenon_buffer_config config = {
        .size = sizeof config, .flags = flags, .bytes = tenon_span(&layout), .memory = memory};
    tenon_buffer *buffer;
    require(tenon_buffer_create(context, &config, &buffer, &error));
    tenon_tensor *tensor = tenon_graph_tensor(graph, &layout, buffer, 0);
    tenon_buffer_destroy(buffer);
    return tensor;
}

static void multiply(tenon_context *context, tenon_stream *stream, uint32_t type, int columns) {
    tenon_graph *graph;
    tenon_plan *plan;
    require(tenon_graph_create(context, &graph, &error));
    tenon_tensor *factors[] = {
        wrap(context, graph, weights, TENON_BUFFER_CONSTANT, tenon_dense(type, DEPTH, ROWS, 1, 1)),
        wrap(context, graph, inputs, 0, tenon_dense(TENON_TYPE_F32, DEPTH, columns, 1, 1))};
    tenon_graph_op(
        graph, TENON_OP_MATMUL, NULL, factors, 2,
        wrap(context, graph, outputs, 0, tenon_dense(TENON_TYPE_F32, ROWS, columns, 1, 1)));
    require(tenon_plan_create(stream, graph, &plan, &error));

    getppid();
    require(tenon_plan_run(plan, NULL, &error));
    require(tenon_stream_wait(stream, &error));
    getppid();
    printf("%s %d %d\n", tenon_type(type)->name, columns, DEPTH * ROWS * columns);
    tenon_plan_destroy(plan);
    tenon_graph_destroy(graph);
}

int main(int count, char **arguments) {
    (void)arguments;
    for (int i = 0; i < PROMPT_COLUMNS * DEPTH; i++) {
        inputs[i] = (float)(i % 23 - 11);
    }
    const tenon_context_config config = {.size = sizeof config, .strict = 1, .threads = 1};
    tenon_context *context;
    tenon_stream *stream;
    require(tenon_context_create(&config, &context, &error));
    require(tenon_stream_create(context, &stream, &error));
    tenon_device_report cpu = TENON_INIT(tenon_device_report);
    require(tenon_context_device(context, 0, &cpu));
    printf("%s\n", cpu.tier);
    static const uint32_t types[] = {TENON_TYPE_Q4_0, TENON_TYPE_Q8_0, TENON_TYPE_Q4_K};
    for (size_t i = 0; count > 1 && i < COUNT(types); i++) {
        multiply(context, stream, types[i], 1);
        multiply(context, stream, types[i], PROMPT_COLUMNS);
    }
    tenon_stream_destroy(stream);
    tenon_context_destroy(context);
    return 0;
}
