/* The reference plugin's entry: finds a node's op, bids for it and spreads its steps over threads.
 */
#include "op.h"

#include "formats/formats.h"
#include "formats/search.h"

#include <math.h>
#include <stdatomic.h>

/* Operations that are worth a task; the plugin does about one a nanosecond. */
#define TASK_OPERATIONS 32768.0
#define MOST_TASKS 4096

static const reference_op *find_op(uint32_t number) {
    static const reference_op *const families[] = {
        moving_ops,     reduction_ops, elementwise_ops,       norm_ops,   softmax_ops,
        rope_ops,       product_ops,   attention_ops,         window_ops, resize_ops,
        recurrence_ops, gradient_ops,  attention_gradient_ops};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        for (const reference_op *op = families[i]; op->step; op++) {
            if (op->number == number) {
                return op;
            }
        }
    }
    return NULL;
}

static work measure(const reference_op *op, const tenon_node *node) {
    const int64_t *shape = node->output->shape;
    work needs = {{shape[1], shape[2], shape[3]}, 2 * shape[0], 8 * (double)shape[0]};
    if (op->measure) {
        op->measure(node, &needs);
    }
    return needs;
}

static int64_t step_count(const work *needs) {
    return needs->grid.i1 * needs->grid.i2 * needs->grid.i3;
}

static const char *refuse_types(const tenon_node *node) {
    if (node->op == TENON_OP_ENCODE) {
        return search_refusal(node);
    }
    uint32_t result = node->output->type;
    if (node->op == TENON_OP_COPY && node->inputs[0]->type == result) {
        return NULL;
    }
    for (uint32_t i = 0; i < node->input_count; i++) {
        const tenon_operand *x = node->inputs[i];
        if (x && !tenon_type_is_integer(x->type) && !format_of(x->type)) {
            return "an input's type has no decoder";
        }
    }
    bool encodes = tenon_type_is_integer(result) || format_of(result);
    return encodes ? NULL : "the result's type has no encoder";
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    const tenon_host *host = device;
    const reference_op *op = find_op(node->op);
    const char *refusal = op ? refuse_types(node) : "the op is unknown";
    if (!refusal) {
        work needs = measure(op, node);
        double operations = needs.operations * (double)step_count(&needs);
        bid->nanoseconds = 1 + (uint64_t)fmin(operations / host->threads, 1e18);
        if (bid->size >= sizeof *bid) {
            bid->precision = 53;
        }
        bid->thread_workspace_bytes = (uint64_t)needs.scratch * sizeof(double);
    }
    return refusal;
}

struct sweep {
    job shared;
    work needs;
    int64_t steps_per_task;
    _Atomic int64_t first_failure; /* the step count while there is none */
};

static tenon_status run_step(const struct sweep *sweep, int64_t index, uint32_t thread,
                             tenon_error *error) {
    job task = sweep->shared;
    char *workspace = task.launch->thread_workspace;
    task.scratch = (double *)(workspace + thread * task.launch->thread_workspace_stride);
    task.error = error;
    row size = sweep->needs.grid;
    row at = {index % size.i1, index / size.i1 % size.i2, index / size.i1 / size.i2};
    return task.op->step(&task, at);
}

static void run_task(void *argument, uint32_t index, uint32_t thread) {
    struct sweep *sweep = argument;
    int64_t start = index * sweep->steps_per_task;
    for (int64_t i = start; i < start + sweep->steps_per_task && i < sweep->first_failure; i++) {
        if (run_step(sweep, i, thread, NULL) != TENON_OK) {
            int64_t known = sweep->first_failure;
            while (i < known && !atomic_compare_exchange_weak(&sweep->first_failure, &known, i)) {
            }
        }
    }
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    const tenon_host *host = device;
    const reference_op *op = find_op(node->op);
    if (!op) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "the op is unknown");
    }
    struct sweep sweep = {
        .shared = {op, node->inputs, node->output, node->params, .launch = launch},
        .needs = measure(op, node)};
    int64_t steps = step_count(&sweep.needs);
    double share = fmax(TASK_OPERATIONS / (sweep.needs.operations + 1), (double)steps / MOST_TASKS);
    sweep.steps_per_task = 1 + (int64_t)share;
    atomic_init(&sweep.first_failure, steps);
    uint32_t tasks = (uint32_t)((steps + sweep.steps_per_task - 1) / sweep.steps_per_task);
    host->parallel_for(host, launch->threads, tasks, run_task, &sweep);
    return sweep.first_failure < steps ? run_step(&sweep, sweep.first_failure, 0, error) : TENON_OK;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_REFERENCE;
    info->description = "every op in plain C, with sums in double precision";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index, (void)traits, (void)error;
    *device = (void *)host;
    return TENON_OK;
}

static void close_device(void *device) {
    (void)device;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    static const tenon_plugin plugin = {.size = sizeof plugin,
                                        .abi_version = TENON_ABI_VERSION,
                                        .describe = describe,
                                        .open = open_device,
                                        .close = close_device,
                                        .query = query,
                                        .run = run,
                                        .params_minor = 1};
    (void)abi_version, (void)host;
    return &plugin;
}
