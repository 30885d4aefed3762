#include "job.h"

#include <math.h>

enum {
    LEAST_TASK_VALUES = 8192, /* less is done sooner than it is handed to another thread */
    TASKS_PER_THREAD = 8,
    MOST_PORTIONS = 256,
    MOST_TASKS = 1 << 30,
    BYTES_PER_NANOSECOND = 12, /* of one thread */
    SATURATING_THREADS = 5,    /* with more, bandwidth grows as their square root */
    CALL_NANOSECONDS = 100
};

/* Consecutive tasks: the first in the low half, and one past the last in the high half. Its owner
 * takes them from the front, so that it reads memory in order; idle threads take from the back. */
typedef struct portion {
    _Alignas(64) _Atomic uint64_t tasks;
} portion;

typedef struct sharing {
    cpu_job *job;
    cpu_range_function *function;
    int64_t count;
    int64_t step;
    uint32_t portion_count;
    portion portions[MOST_PORTIONS];
} sharing;

static bool take_task(portion *p, bool from_front, int64_t *task) {
    uint64_t tasks = atomic_load_explicit(&p->tasks, memory_order_relaxed);
    while ((uint32_t)tasks < tasks >> 32) {
        *task = from_front ? (uint32_t)tasks : (int64_t)(tasks >> 32) - 1;
        if (atomic_compare_exchange_weak(&p->tasks, &tasks,
                                         from_front ? tasks + 1 : tasks - (1ull << 32))) {
            return true;
        }
    }
    return false;
}

static void work(void *argument, uint32_t index, uint32_t thread) {
    (void)index; /* by thread, so that each core returns to the part that it has cached */
    sharing *s = argument;
    const tenon_launch *launch = s->job->launch;
    char *scratch = launch->thread_workspace;
    if (scratch) {
        scratch += thread * launch->thread_workspace_stride;
    }
    for (uint32_t i = 0; i < s->portion_count; i++) {
        int64_t task;
        while (take_task(&s->portions[(thread + i) % s->portion_count], i == 0, &task)) {
            s->function(s->job, task * s->step, cpu_min((task + 1) * s->step, s->count), scratch);
        }
    }
}

static void share(cpu_job *job, int64_t count, int64_t step, cpu_range_function *function) {
    const tenon_host *host = job->device->host;
    int64_t tasks = cpu_divide_up(count, step), threads = cpu_min(job->launch->threads, tasks);
    if (threads <= 1) {
        function(job, 0, count, job->launch->thread_workspace);
        return;
    }
    sharing s;
    s.job = job;
    s.function = function;
    s.count = count;
    s.step = step;
    s.portion_count = cpu_min(threads, MOST_PORTIONS);
    for (uint64_t i = 0; i < s.portion_count; i++) {
        atomic_init(&s.portions[i].tasks,
                    tasks * i / s.portion_count | tasks * (i + 1) / s.portion_count << 32);
    }
    host->parallel_for(host, job->launch->threads, threads, work, &s);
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

tenon_status cpu_report(tenon_status status, tenon_error *error) {
    if (status == TENON_OK) {
        return TENON_OK;
    }
    return TENON_FAIL(error, status, "%s",
                      status == TENON_NOT_FINITE ? "a NaN or an infinity cannot be quantized"
                                                 : "an index is out of range");
}

void *cpu_carve(cpu_carver *carver, int64_t bytes) {
    void *array = carver->base ? carver->base + carver->used : NULL;
    carver->used += cpu_round_up(bytes, 64);
    return array;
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
        double read = 1;
        if (node->op == TENON_OP_MATMUL_ID && i == 0) {
            read = fmin(1, (double)tenon_rows(node->output) / (double)node->inputs[0]->shape[2]);
        }
        bytes += read * bytes_of(node->inputs[i]);
    }
    return bytes;
}

uint64_t cpu_estimate(const cpu_device *device, const tenon_node *node, double multiply_adds) {
    double threads = device->host->threads;
    double moving = bytes_moved(node) /
                    (BYTES_PER_NANOSECOND * fmin(threads, sqrt(threads * SATURATING_THREADS)));
    double computing = multiply_adds / (device->tier->float_rate * threads);
    return CALL_NANOSECONDS + (uint64_t)fmin(fmax(moving, computing), 1e18);
}
