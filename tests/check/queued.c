/* A device whose queues run their work as late as they may. It has add and sum_rows on f32, and
 * matmul on bf16 weights, which it packs. It is right, unless the option queued.fault names one
 * rule to break. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/plugin_memory.h>
#include <tenon/plugin_packing.h>
#include <tenon/plugin_segment.h>

enum { MOST_QUEUES = 8, LONGEST_SUM = 8192 };

typedef struct task {
    struct task *next;
    uint32_t op; /* 0 copies bytes */
    tenon_operand result, a, b;
    void *to;
    const void *from;
    size_t bytes;
    char held[]; /* what a write was given */
} task;

typedef struct queue {
    task *first, **last;
    bool is_taken;
} queue;

typedef struct device {
    const char *fault;
    pthread_mutex_t lock;
    queue queues[MOST_QUEUES];
    queue *latest; /* that a node was given to */
} device;

static bool has(const device *it, const char *fault) {
    return strcmp(it->fault, fault) == 0;
}

static void *value_at(const tenon_operand *x, int64_t i, int64_t row, const int64_t *shape) {
    return (char *)tenon_row_at(x, row % shape[1] % x->shape[1],
                                row / shape[1] % shape[2] % x->shape[2],
                                row / shape[1] / shape[2] % x->shape[3]) +
           i % x->shape[0] * x->strides[0];
}

static float from_bits(uint32_t bits) {
    float value;
    return *(float *)memcpy(&value, &bits, sizeof value);
}

/* A packed row runs backwards. */
static float product(const device *it, const task *t, int64_t row, int64_t column) {
    bool is_packed =
        t->a.flags & (has(it, "packed") ? TENON_OPERAND_CONSTANT : TENON_OPERAND_PACKED);
    double sum = 0;
    for (int64_t k = 0, length = t->a.shape[0]; k < length; k++) {
        uint32_t x = *(uint32_t *)value_at(&t->b, k, column, t->b.shape);
        uint16_t weight =
            *(uint16_t *)value_at(&t->a, is_packed ? length - 1 - k : k, row, t->a.shape);
        sum += (double)from_bits((uint32_t)weight << 16) *
               from_bits((x + (has(it, "truncation") ? 0 : 0x8000)) & 0xffff0000);
    }
    return (float)sum;
}

static float value_of(const device *it, const task *t, int64_t i, int64_t row) {
    const int64_t *shape = t->result.shape;
    if (t->op == TENON_OP_MATMUL) {
        return product(it, t, i, row);
    }
    if (t->op == TENON_OP_ADD) {
        return *(float *)value_at(&t->a, i, row, shape) + *(float *)value_at(&t->b, i, row, shape);
    }
    double sum = 0;
    for (int64_t k = 0; k < t->a.shape[0] && !(has(it, "long") && k == LONGEST_SUM); k++) {
        sum += *(float *)value_at(&t->a, k, row, shape);
    }
    return (float)sum;
}

static void perform(const device *it, const task *t) {
    if (!t->op) {
        memcpy(t->to, t->from, t->bytes);
    }
    for (int64_t row = 0; t->op && row < tenon_rows(&t->result); row++) {
        for (int64_t i = 0; i < t->result.shape[0]; i++) {
            *(float *)value_at(&t->result, i, row, t->result.shape) = value_of(it, t, i, row);
        }
    }
}

/* Null finishes every queue. */
static void finish(device *it, const queue *only) {
    pthread_mutex_lock(&it->lock);
    for (queue *q = it->queues; q < it->queues + MOST_QUEUES; q++) {
        for (task *t; (!only || q == only) && (t = q->first); free(t)) {
            q->first = t->next;
            q->last = t->next ? q->last : &q->first;
            perform(it, t);
        }
    }
    pthread_mutex_unlock(&it->lock);
}

/* `held` is null, or bytes to keep for a copy. */
static tenon_status submit(device *it, queue *q, task given, const void *held, tenon_error *error) {
    if (!q) {
        finish(it, NULL);
        perform(it, &given);
        return TENON_OK;
    }
    task *t = malloc(sizeof *t + (held ? given.bytes : 0));
    if (!t) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    *t = given;
    t->from = held ? memcpy(t->held, held, t->bytes) : t->from;
    pthread_mutex_lock(&it->lock);
    *q->last = t;
    q->last = &t->next;
    pthread_mutex_unlock(&it->lock);
    return TENON_OK;
}

static char *resolve(const tenon_address *address) {
    return (char *)address->memory + address->offset;
}

static tenon_status allocate(void *it, uint64_t bytes, void **memory, tenon_error *error) {
    (void)it;
    *memory = malloc(bytes);
    return *memory ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
}

static void release(void *it, void *memory) {
    if (!has(it, "release")) {
        finish(it, NULL);
    }
    free(memory);
}

static tenon_status create_queue(void *opened, void **made, tenon_error *error) {
    device *it = opened;
    for (queue *q = it->queues; q < it->queues + MOST_QUEUES; q++) {
        if (!q->is_taken) {
            *q = (queue){NULL, &q->first, !has(it, "null")};
            *made = q->is_taken ? q : NULL;
            return TENON_OK;
        }
    }
    return TENON_FAIL(error, TENON_NO_MEMORY, "there are too many queues");
}

static void destroy_queue(void *it, void *q) {
    finish(it, q);
    ((queue *)q)->is_taken = false;
}

static tenon_status wait_for(void *it, void *q, tenon_error *error) {
    (void)error;
    if (!has(it, "wait")) {
        finish(it, q);
    }
    return TENON_OK;
}

static tenon_status write_bytes(void *it, void *q, const tenon_address *to, const void *from,
                                uint64_t bytes, tenon_error *error) {
    task copy = {.to = resolve(to), from, bytes};
    if (q && has(it, "hasty")) {
        perform(it, &copy);
        return TENON_OK;
    }
    return submit(it, q, copy, has(it, "pointer") ? NULL : from, error);
}

static tenon_status read_bytes(void *it, void *q, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    (void)error;
    if (!has(it, q ? "queued-read" : "read")) {
        finish(it, q);
    }
    memcpy(to, resolve(from), bytes);
    return TENON_OK;
}

static tenon_status fill_bytes(void *it, void *q, const tenon_address *to, uint8_t value,
                               uint64_t bytes, tenon_error *error) {
    (void)error;
    finish(it, q);
    memset(resolve(to), value, has(it, "fill") ? 0 : bytes);
    return TENON_OK;
}

static tenon_status copy_bytes(void *it, void *q, const tenon_address *to,
                               const tenon_address *from, uint64_t bytes, tenon_error *error) {
    return submit(it, q, (task){.to = resolve(to), resolve(from), has(it, "copy") ? 0 : bytes},
                  NULL, error);
}

static task task_of(const tenon_node *node) {
    return (task){
        .op = node->op, *node->output, *node->inputs[0], *node->inputs[node->input_count - 1]};
}

/* The fault is one place for a node's operands, which the next stream's node takes over. */
static tenon_status submit_node(device *it, queue *q, task given, tenon_error *error) {
    pthread_mutex_lock(&it->lock);
    task *waiting = has(it, "shared") && it->latest && it->latest != q ? it->latest->first : NULL;
    if (waiting && waiting->op) {
        waiting->a = given.a;
    }
    it->latest = q;
    pthread_mutex_unlock(&it->lock);
    return submit(it, q, given, NULL, error);
}

static tenon_status run(void *it, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    return submit_node(it, launch->queue, task_of(node), error);
}

typedef struct compiled {
    const tenon_segment *segment;
    uint64_t version; /* 0 until it has run */
    task *tasks;
} compiled;

static tenon_status prepare(void *it, const tenon_segment *segment, tenon_bid *bid, void **prepared,
                            tenon_error *error) {
    (void)it, (void)bid;
    compiled *made = malloc(sizeof *made);
    task *tasks = calloc(segment->node_count, sizeof *tasks);
    if (!made || !tasks) {
        free(made);
        free(tasks);
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    *made = (compiled){segment, 0, tasks};
    *prepared = made;
    return TENON_OK;
}

static tenon_status run_segment(void *it, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    compiled *own = prepared;
    bool compiles =
        has(it, "bindings") ? !own->version : own->version != launch->storage_version + 1;
    own->version = launch->storage_version + 1;
    tenon_status status = TENON_OK;
    for (uint32_t i = 0; i < own->segment->node_count && !status; i++) {
        if (compiles) {
            own->tasks[i] = task_of(own->segment->nodes[i]);
        }
        status = submit_node(it, launch->queue, own->tasks[i], error);
    }
    return status;
}

static void release_segment(void *it, void *prepared) {
    (void)it;
    free(((compiled *)prepared)->tasks);
    free(prepared);
}

static uint32_t use(void *it, const tenon_node *node, uint32_t input) {
    (void)it;
    return node->op == TENON_OP_MATMUL && input == 0 ? TENON_PACKING_WANTED
                                                     : TENON_PACKING_UNREADABLE;
}

static uint32_t unit_rows(void *it, const tenon_operand *weight) {
    (void)it, (void)weight;
    return 1;
}

static void reverse(void *it, const tenon_operand *weight, void *to, const void *from) {
    (void)it;
    for (int64_t i = 0, length = weight->shape[0]; i < length; i++) {
        ((uint16_t *)to)[i] = ((const uint16_t *)from)[length - 1 - i];
    }
}

static const char *query(void *it, const tenon_node *node, tenon_bid *bid) {
    bid->nanoseconds = 1;
    bool is_product = node->op == TENON_OP_MATMUL;
    if (has(it, "idle") ||
        (!is_product && node->op != TENON_OP_ADD && node->op != TENON_OP_SUM_ROWS)) {
        return "it lacks the op";
    }
    bool suits = node->output->type == TENON_TYPE_F32 &&
                 node->inputs[0]->type == (is_product ? TENON_TYPE_BF16 : TENON_TYPE_F32) &&
                 node->inputs[node->input_count - 1]->type == TENON_TYPE_F32 &&
                 (!is_product || node->output->shape[2] * node->output->shape[3] == 1);
    return suits ? NULL : "it lacks the type, or batches";
}

static const void *extension(void *it, const char *name) {
    static const tenon_memory_table memory = {
        sizeof memory, allocate,    release,    create_queue, destroy_queue,
        wait_for,      write_bytes, read_bytes, fill_bytes,   .copy = copy_bytes};
    static const tenon_segment_table segments = {sizeof segments, prepare, run_segment,
                                                 release_segment};
    static const tenon_packing_table packing = {sizeof packing, use, unit_rows, reverse,
                                                .unpack = reverse};
    (void)it;
    return strcmp(name, TENON_EXTENSION_MEMORY) == 0    ? (const void *)&memory
           : strcmp(name, TENON_EXTENSION_SEGMENT) == 0 ? (const void *)&segments
           : strcmp(name, TENON_EXTENSION_PACKING) == 0 ? &packing
                                                        : NULL;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **opened, tenon_error *error) {
    (void)index;
    device *it = calloc(1, sizeof *it);
    if (!it) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    const char *fault = host->option(host, "fault");
    it->fault = fault ? fault : "";
    pthread_mutex_init(&it->lock, NULL);
    traits->memory_bytes = 1 << 30;
    *opened = it;
    return TENON_OK;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    static const tenon_plugin table = {
        sizeof table, TENON_ABI_VERSION, describe,         open_device, free, query,
        run,          extension,         .params_minor = 1};
    (void)abi_version, (void)host;
    return &table;
}
