/* Arithmetic on matrices in host memory, by graphs that are built, run once and thrown away. */
#ifndef QUANTIZE_BENCH_H
#define QUANTIZE_BENCH_H

#include <stdbool.h>
#include <tenon/builders.h>
#include <tenon/tenon.h>

/* Host memory that graphs can use. Zeroed, it is empty. */
typedef struct host_array {
    void *memory;
    tenon_buffer *buffer;
} host_array;

typedef struct workbench {
    tenon_context *context;
    tenon_stream *stream;
    tenon_graph *graph; /* from bench_begin to bench_run */
    tenon_error *error; /* for every failure of the work on it */
} workbench;

/* Close it even after a failure. */
tenon_status bench_open(workbench *bench, tenon_context *context, tenon_error *error);
void bench_close(workbench *bench);

/* Makes room for `count` values of 4 bytes. An array that has to grow becomes zeros. */
tenon_status bench_reserve(const workbench *bench, host_array *array, int64_t count);
void array_free(host_array *array);

tenon_status bench_begin(workbench *bench);
/* Runs the graph and waits for it. */
tenon_status bench_run(workbench *bench);
/* The same of a plan, which it destroys. */
tenon_status bench_run_plan(workbench *bench, tenon_plan *plan);

/* Dense rows of any type, from the array's start. */
tenon_tensor *bench_rows(const workbench *bench, const host_array *array, uint32_t type,
                         int64_t length, int64_t rows);
/* Dense rows of f32, after the array's `first` values. */
tenon_tensor *bench_floats(const workbench *bench, const host_array *array, int64_t first,
                           int64_t length, int64_t rows);
/* Dense. */
tenon_tensor *bench_transposed(const workbench *bench, tenon_tensor *x);
/* The matrix a times the transpose of b: each row of `a` gives a row. `to` may be null. */
tenon_tensor *bench_product(const workbench *bench, tenon_tensor *a, tenon_tensor *b,
                            tenon_tensor *to);

#endif
