/* Quantizes a matrix to q4_0 and multiplies a vector by it, on the best device.
 *
 *     cc matmul.c $(pkg-config --cflags --libs tenon) -o matmul
 */
#include <tenon/tenon.h>

enum { COLUMNS = 256, ROWS = 4 };

static tenon_error error = {.size = sizeof error};

/* A tensor over the program's own floats. */
static tenon_tensor *wrap(tenon_context *context, tenon_graph *graph, void *values, int64_t columns,
                          int64_t rows) {
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, columns, rows, 1, 1);
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.bytes = tenon_span(&layout);
    config.memory = values;
    tenon_buffer *buffer;
    tenon_status status = tenon_buffer_create(context, &config, &buffer, &error);
    if (status != TENON_OK) {
        return tenon_graph_fail(graph, status, error.message);
    }
    tenon_tensor *tensor = tenon_graph_tensor(graph, &layout, buffer, 0);
    tenon_buffer_destroy(buffer); /* the graph keeps it alive */
    return tensor;
}

int main(void) {
    float matrix[ROWS][COLUMNS], x[COLUMNS], y[ROWS];
    for (int column = 0; column < COLUMNS; column++) {
        x[column] = 1.0f / COLUMNS; /* so y is the mean of each row */
        for (int row = 0; row < ROWS; row++) {
            matrix[row][column] = (float)((row + 1) * (column % 2 ? 3 : 1));
        }
    }

    tenon_context *context = NULL;
    tenon_stream *stream = NULL;
    tenon_graph *graph = NULL;
    tenon_plan *plan = NULL;
    tenon_status status = tenon_context_create(NULL, &context, &error);
    status = status ? status : tenon_stream_create(context, &stream, &error);
    status = status ? status : tenon_graph_create(context, &graph, &error);
    if (status == TENON_OK) {
        tenon_tensor *floats = wrap(context, graph, matrix, COLUMNS, ROWS);
        tenon_tensor *weights = tenon_dense_as(graph, floats, TENON_TYPE_Q4_0);
        tenon_tensor *input = wrap(context, graph, x, COLUMNS, 1);
        tenon_binary_into(graph, TENON_OP_MATMUL, weights, input, wrap(context, graph, y, ROWS, 1));
        status = tenon_plan_create(stream, graph, &plan, &error); /* reports any fault above */
    }
    status = status ? status : tenon_plan_run(plan, NULL, &error);
    status = status ? status : tenon_stream_wait(stream, &error);
    if (status == TENON_OK) {
        printf("%.0f %.0f %.0f %.0f\n", y[0], y[1], y[2], y[3]);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }

    tenon_plan_destroy(plan);
    tenon_graph_destroy(graph);
    tenon_stream_destroy(stream);
    tenon_context_destroy(context);
    return status != TENON_OK;
}
