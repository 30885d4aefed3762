/* An application with the host and two plugins linked in. It runs a q8_0 product on each, with
 * values that make the arithmetic exact, and needs only the C library. */
#include <stdbool.h>
#include <tenon/tenon.h>
#include <unistd.h>

/* The weights are large enough to be mapped, and are no whole number of pages. */
enum { BLOCK = 32, DEPTH = 31 * BLOCK, ROWS = 333, COLUMNS = 9, HALF_ONE = 0x3c00 };

static struct {
    uint16_t scale;
    int8_t codes[BLOCK];
} weights[ROWS][DEPTH / BLOCK];
static float inputs[COLUMNS][DEPTH], outputs[COLUMNS][ROWS];
static tenon_error error = {.size = sizeof error};

static void fill(void) {
    for (int i = 0; i < DEPTH; i++) {
        for (int row = 0; row < ROWS; row++) {
            weights[row][i / BLOCK].scale = HALF_ONE;
            weights[row][i / BLOCK].codes[i % BLOCK] = (int8_t)((row * 7 + i * 3) % 31 - 15);
        }
        for (int column = 0; column < COLUMNS; column++) { /* 127 makes a block's scale 1 */
            inputs[column][i] = i % BLOCK ? (float)((column * 5 + i) % 23 - 11) : 127;
        }
    }
}

static bool is_right(void) {
    for (int column = 0; column < COLUMNS; column++) {
        for (int row = 0; row < ROWS; row++) {
            float sum = 0;
            for (int i = 0; i < DEPTH; i++) {
                int8_t code = weights[row][i / BLOCK].codes[i % BLOCK];
                sum += (float)code * inputs[column][i];
            }
            if (outputs[column][row] != sum) {
                return TENON_FAIL(&error, false, "row %d of column %d is %g, not %g", row, column,
                                  outputs[column][row], sum);
            }
        }
    }
    return true;
}

static tenon_tensor *wrap(tenon_context *context, tenon_graph *graph, void *memory, uint32_t flags,
                          tenon_operand layout) {
    tenon_buffer_config config = {
        .size = sizeof config, .flags = flags, .bytes = tenon_span(&layout), .memory = memory};
    tenon_buffer *buffer;
    tenon_status status = tenon_buffer_create(context, &config, &buffer, &error);
    if (status != TENON_OK) {
        return tenon_graph_fail(graph, status, error.message);
    }
    tenon_tensor *tensor = tenon_graph_tensor(graph, &layout, buffer, 0);
    tenon_buffer_destroy(buffer);
    return tensor;
}

static tenon_status multiply_on(const char *backend) {
    const tenon_linked_plugin cpu = {sizeof cpu, "cpu", tenon_cpu_entry};
    const tenon_linked_plugin reference = {sizeof reference, "reference", tenon_reference_entry};
    const tenon_context_config config = {.size = sizeof config,
                                         .backend = backend,
                                         .strict = 1,
                                         .plugins =
                                             (const tenon_linked_plugin *[]){&cpu, &reference},
                                         .plugin_count = 2};
    tenon_context *context = NULL;
    tenon_stream *stream = NULL;
    tenon_graph *graph = NULL;
    tenon_plan *plan = NULL;

    tenon_status status = tenon_context_create(&config, &context, &error);
    status = status ? status : tenon_stream_create(context, &stream, &error);
    status = status ? status : tenon_graph_create(context, &graph, &error);
    if (status == TENON_OK) {
        tenon_tensor *factors[] = {
            wrap(context, graph, weights, TENON_BUFFER_CONSTANT,
                 tenon_dense(TENON_TYPE_Q8_0, DEPTH, ROWS, 1, 1)),
            wrap(context, graph, inputs, 0, tenon_dense(TENON_TYPE_F32, DEPTH, COLUMNS, 1, 1))};
        tenon_tensor *product =
            wrap(context, graph, outputs, 0, tenon_dense(TENON_TYPE_F32, ROWS, COLUMNS, 1, 1));
        tenon_graph_op(graph, TENON_OP_MATMUL, NULL, factors, 2, product);
        status = tenon_plan_create(stream, graph, &plan, &error);
    }
    status = status ? status : tenon_plan_run(plan, NULL, &error);
    status = status ? status : tenon_stream_wait(stream, &error);

    tenon_plan_destroy(plan);
    tenon_graph_destroy(graph);
    tenon_stream_destroy(stream);
    tenon_context_destroy(context);
    return status;
}

int main(void) {
    static const char *const backends[] = {"cpu", "reference"};
    fill();
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++) {
        memset(outputs, 0, sizeof outputs);
        if (multiply_on(backends[i]) != TENON_OK || !is_right()) {
            fprintf(stderr, "%s: %s\n", backends[i], error.message);
            return 1;
        }
    }
    printf("exact, with pages of %ld bytes\n", sysconf(_SC_PAGESIZE));
    return 0;
}
