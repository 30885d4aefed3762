#include "job.h"

#include <math.h>

enum {
    LEAST_TASK_VALUES = 8192, /* less is done sooner than it is handed to another thread */
    TASKS_PER_THREAD = 8,
    MOST_TASKS = 1 << 30,
    BYTES_PER_NANOSECOND = 12, /* of one thread */
    SATURATING_THREADS = 5,    /* more add no memory bandwidth */
    CALL_NANOSECONDS = 100
};

typedef struct ranges {
    cpu_job *job;
    cpu_range_function *function;
    int64_t count;
    int64_t step;
} ranges;

static void run_range(void *argument, uint32_t index, uint32_t thread) {
    const ranges *r = argument;
    const tenon_launch *launch = r->job->launch;
    char *scratch = launch->thread_workspace;
    if (scratch) {
        scratch += thread * launch->thread_workspace_stride;
    }
    int64_t begin = index * r->step;
    r->function(r->job, begin, cpu_min(begin + r->step, r->count), scratch);
}

static void share(cpu_job *job, int64_t count, int64_t step, cpu_range_function *function) {
    const tenon_host *host = job->device->host;
    ranges r = {job, function, count, step};
    if (count > step) {
        host->parallel_for(host, job->launch->threads, cpu_divide_up(count, step), run_range, &r);
    } else if (count > 0) {
        run_range(&r, 0, 0);
    }
}

void cpu_for_ranges(cpu_job *job, int64_t count, int64_t item_values,
                    cpu_range_function *function) {
    int64_t least = cpu_divide_up(LEAST_TASK_VALUES, cpu_max(item_values, 1));
    int64_t even = cpu_divide_up(count, (int64_t)job->launch->threads * TASKS_PER_THREAD);
    share(job, count, cpu_max(least, even), function);
}

void cpu_for_each(cpu_job *job, int64_t count, cpu_range_function *function) {
    share(job, count, count / MOST_TASKS + 1, function);
}

static double bytes_of(const tenon_operand *x) {
    return x ? (double)tenon_row_bytes(x->type, x->shape[0]) * (double)tenon_rows(x) : 0;
}

static double bytes_moved(const tenon_node *node) {
    if (node->op == TENON_OP_GET_ROWS) {
        return 2 * bytes_of(node->output);
    }
    if (node->op == TENON_OP_SET_ROWS) {
        return 2 * bytes_of(node->inputs[0]);
    }
    double bytes = bytes_of(node->output);
    for (uint32_t i = 0; i < node->input_count; i++) {
        bytes += bytes_of(node->inputs[i]);
    }
    return bytes;
}

uint64_t cpu_estimate(const cpu_device *device, const tenon_node *node, double multiply_adds) {
    double threads = device->host->threads;
    double moving = bytes_moved(node) / (BYTES_PER_NANOSECOND * fmin(threads, SATURATING_THREADS));
    double computing = multiply_adds / (device->tier->float_rate * threads);
    return CALL_NANOSECONDS + (uint64_t)fmin(fmax(moving, computing), 1e18);
}
