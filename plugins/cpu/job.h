/* What every op of the engine works with: the device, one launch of a node, and its threads. */
#ifndef CPU_JOB_H
#define CPU_JOB_H

#include "engine.h"

#include <stdatomic.h>

typedef struct cpu_device {
    const tenon_host *host;
    const cpu_tier *tier;
    char description[64];
    cpu_kernels kernels;
} cpu_device;

typedef struct cpu_job {
    const cpu_device *device;
    const cpu_kernels *kernels;
    const tenon_launch *launch;
    const tenon_node *node;
    const void *state;           /* the op's own */
    _Atomic tenon_status status; /* any thread may store a failure */
} cpu_job;

/* Gives a job's status its message. */
tenon_status cpu_report(tenon_status status, tenon_error *error);

/* Handles items `begin` to `end` - 1; `scratch` is the running thread's workspace. */
typedef void cpu_range_function(cpu_job *job, int64_t begin, int64_t end, void *scratch);

/* Shares `count` items, of about `item_values` values each, between the threads. The ranges depend
 * on the thread count, so no result may depend on them. */
void cpu_for_ranges(cpu_job *job, int64_t count, int64_t item_values, cpu_range_function *function);
/* The same for large items, which threads take one at a time. */
void cpu_for_each(cpu_job *job, int64_t count, cpu_range_function *function);

/* The time to move the node's operands or do `multiply_adds` in f32, whichever is longer. */
uint64_t cpu_estimate(const cpu_device *device, const tenon_node *node, double multiply_adds);

/* A node that may round its values to 8 bits needs no statement. */
static inline void cpu_state_precision(tenon_bid *bid, bool keeps_f32) {
    if (keeps_f32 && bid->size >= sizeof *bid) {
        bid->precision = 24;
    }
}

static inline int64_t cpu_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t cpu_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t cpu_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t cpu_round_up(int64_t a, int64_t b) {
    return cpu_divide_up(a, b) * b;
}

/* Lays arrays out in a workspace, each on a cache line. With no `base` it only measures. */
typedef struct cpu_carver {
    char *base;
    int64_t used;
} cpu_carver;

void *cpu_carve(cpu_carver *carver, int64_t bytes);

static inline float *cpu_carve_floats(cpu_carver *carver, int64_t count) {
    return cpu_carve(carver, count * (int64_t)sizeof(float));
}

#endif
