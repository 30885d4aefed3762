/* What the host's tests share: a context of fake plugins, with a stream, a graph and a plan. */
#ifndef TESTS_HOST_RIG_H
#define TESTS_HOST_RIG_H

#include "fake.h"
#include "support/suite.h"

/* Before each test: a node takes 1,000 ns on `cpu`, 100 on `gpu`, 200 on `npu` and 1 on
 * `reference`. The two accelerators have 1 MiB each, and links that cost nothing. */
extern struct fake cpu, gpu, npu, reference;

extern struct rig {
    tenon_context_config config;
    tenon_context *context;
    tenon_stream *stream;
    tenon_graph *graph;
    tenon_plan *plan;
    tenon_group *group; /* that new buffers join */
    char log[8192];     /* a line for each message */
} rig;

/* A case whose tests start with a fresh rig, and fail if anything of a fake's is left held. */
TCase *rig_case(const char *name);
void rig_reset(void);

/* Replaces the context with one of `rig.config` and these fakes. */
#define OPEN(...) rig_open((struct fake *[]){__VA_ARGS__, NULL})
tenon_status rig_open(struct fake *const *fakes);
void rig_close(void);

/* The rig destroys the buffer. */
tenon_buffer *rig_buffer(tenon_buffer_config config);
/* Of `count` floats that count up from `first`. */
tenon_buffer *counting_buffer(const char *name, uint32_t flags, int64_t count, float first);
tenon_tensor *matrix_in(tenon_buffer *buffer, int64_t columns, int64_t rows, uint64_t offset);
/* f32 tensors that fill new buffers, counting up from 1. */
tenon_tensor *variable(const char *name, int64_t columns, int64_t rows);
tenon_tensor *weight(const char *name, int64_t columns, int64_t rows);
/* One i32. */
tenon_tensor *row_index(const char *name, int32_t value);
/* The latest buffer of that name. */
tenon_buffer *buffer_named(const char *name);
void new_group(const char *name);
void new_graph(void);

tenon_tensor *binary(uint32_t op, tenon_tensor *a, tenon_tensor *b);
tenon_tensor *binary_into(uint32_t op, tenon_tensor *a, tenon_tensor *b, tenon_tensor *out);

/* Replaces the plan with one of the graph. */
tenon_status make_plan(void);
/* The same, giving the CPU seconds that it took. On Windows, clock() is the wall clock. */
double time_plan(void);
/* Runs the plan and waits. */
tenon_status run_plan(const tenon_run_config *config);
/* The plan's steps, as in "x:host>gpu add@gpu". */
const char *steps(void);
/* The floats of a buffer, as in "1 2 3". */
const char *values(const char *name);
tenon_device_report device_report(uint32_t index);

/* allocations.c: calls to malloc, calloc and posix_memalign from the host and the fakes. */
extern _Atomic uint64_t allocation_count;

TCase *binding_tests(void);
TCase *budget_tests(void);
TCase *buffer_tests(void);
TCase *claim_tests(void);
TCase *copy_tests(void);
TCase *loader_tests(void);
TCase *machine_tests(void);
TCase *topology_tests(void);
TCase *packing_tests(void);
TCase *placement_tests(void);
TCase *random_graph_tests(void);
TCase *running_tests(void);
TCase *selection_tests(void);
TCase *validation_tests(void);

#endif
