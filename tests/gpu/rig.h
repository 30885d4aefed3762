/* One context, graph and plan on the plugin that the macro GPU names. */
#ifndef TESTS_GPU_RIG_H
#define TESTS_GPU_RIG_H

#include "support/suite.h"

#include <tenon/builders.h>

extern tenon_context *context;
extern tenon_graph *graph;
extern tenon_stream *stream;
extern tenon_plan *plan;

/* Strict, so that nothing runs elsewhere. `options` may be null. */
tenon_status open_rig(const char *options);
void close_rig(void);

/* Naming the plugin fails for this reason. Otherwise it is skipped, for the same. */
void assert_skipped(const char *reason);

typedef struct found_gpu {
    uint32_t index;
    tenon_device_report report;
} found_gpu;

/* The plugin's first device in the open context. */
found_gpu find_gpu(void);

typedef struct stored {
    tenon_buffer *buffer;
    tenon_tensor *tensor;
} stored;

/* An f32 matrix that holds one value, in a buffer that the graph keeps alive. */
stored filled(int64_t n0, int64_t n1, float value);
stored zeroed(uint32_t type, int64_t n0, int64_t n1, uint32_t flags);
void assert_filled(stored x, float value);
/* Plans the graph if that has not been done, runs it and waits. */
tenon_status run_rig(const tenon_run_config *config);

TCase *common_tests(void);

/* Each plugin's tests define the rest. */

void assert_nothing_is_held(void);
void show_two_devices(void);
uint64_t mapped_host_bytes(void);

TCase *device_tests(void);
TCase *memory_tests(void);
TCase *recording_tests(void);

#endif
