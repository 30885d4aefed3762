/* A program that uses the built adapter through a mock of ggml. It counts its way through the
 * tables that vary, so that a slot which the adapter has misplaced is noticed. */
#ifndef TESTS_GGML_PROGRAM_H
#define TESTS_GGML_PROGRAM_H

#include "mock.h"
#include "support/suite.h"

extern mock *ggml;
extern ggml_device *device;
extern ggml_backend *backend;
extern ggml_graph graph;
extern ggml_buffer *weights, *scratch; /* of 64 KiB each; the second is marked for computing */

/* What the adapter has asked of Tenon. */
extern _Atomic int plans_made, plans_alive;
extern _Atomic uint32_t last_threads;
extern _Atomic uint32_t last_steps; /* of the last plan that was made */

/* Returns what the adapter's entry point does. `variant` names a mock's module. */
ggml_registry *load_adapter(const char *variant);
/* Loads it, and makes the backend and the buffers. */
void open_program(const char *variant);
void open_newest_program(void);
void close_program(void);
void set_usage(ggml_buffer *buffer, int usage);
void release_buffer(ggml_buffer **buffer);

/* A dense f32 tensor at a byte offset in a buffer, or without storage if that is null. */
ggml_tensor *matrix(ggml_buffer *buffer, size_t offset, int64_t n0, int64_t n1);
ggml_tensor *vector(ggml_buffer *buffer, size_t offset, int64_t length);
ggml_tensor *view(ggml_tensor *x, size_t first, int64_t length);
void resize(ggml_tensor *x, int64_t n0, int64_t n1);

/* These make `out` the graph's next node, and return it. */
ggml_tensor *node(ggml_tensor *out, int op, ggml_tensor *a, ggml_tensor *b);
ggml_tensor *scale(ggml_tensor *out, ggml_tensor *x, float factor);
int compute(void);
int compute_on(ggml_backend *on, ggml_graph *nodes);

/* The rest of a backend's table. */
void stop(ggml_backend *on);
void finish(ggml_backend *on);
void queue_write(ggml_backend *on, ggml_tensor *x, const void *from, size_t bytes);
void queue_read(ggml_backend *on, const ggml_tensor *x, void *to, size_t bytes);
bool queue_copy(ggml_backend *writer, ggml_backend *on, const ggml_tensor *from, ggml_tensor *to);
void record(ggml_backend *on, ggml_event *event);
void follow(ggml_backend *on, ggml_event *event);

ggml_buffer *allocate(size_t bytes);
/* Tells the tensor's buffer of it. */
void place(ggml_tensor *x);
bool copy(const ggml_tensor *from, ggml_tensor *to);

/* An optional function of the adapter's registry. */
ggml_function *extension(const char *name);
void set_threads(int threads);

void clear(ggml_buffer *buffer, uint8_t value);
void fill(ggml_tensor *x, uint8_t value, size_t offset, size_t bytes);
void write_bytes(ggml_tensor *x, const void *from, size_t offset, size_t bytes);
void read_bytes(const ggml_tensor *x, void *to, size_t offset, size_t bytes);

#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__})
/* Writes the first values of a tensor, and returns it. */
#define SET(x, ...) set_values((x), FLOATS(__VA_ARGS__))
ggml_tensor *set_values(ggml_tensor *x, const float *values, size_t bytes);
/* The tensor starts with exactly these values. */
#define ASSERT_HOLDS(x, ...) assert_holds((x), FLOATS(__VA_ARGS__), __FILE__, __LINE__)
void assert_holds(const ggml_tensor *x, const float *wanted, size_t bytes, const char *file,
                  int line);
#define ASSERT_COMPUTES() ck_assert_msg(compute() == GGML_DONE, "the graph failed: %s", ggml->log)
#define ASSERT_LOGGED(text) ck_assert_msg(strstr(ggml->log, (text)), "the log is: %s", ggml->log)

TCase *loading_tests(void);
TCase *buffer_tests(void);
TCase *graph_tests(void);
TCase *plan_tests(void);
TCase *lacking_tests(void);
TCase *memory_tests(void);
TCase *queue_tests(void);

#endif
