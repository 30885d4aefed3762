/* STAGE counts the changes to ggml's interface that it has: 1 a version 1 that no shim fits, 2
 * version 2, 3 the compute flag, 4 strided copies, 5 version 3. INCOMPLETE leaves out a function.
 */
#include "mock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

const char ggml_add_id = 0;
#if STAGE >= 1
const char ggml_backend_sched_split_graph = 0;
#endif
#if STAGE >= 2
const char ggml_backend_sched_get_buffer_type = 0;
#endif
#if STAGE >= 3
const char ggml_build_forward_select = 0;
#endif
#if STAGE >= 4
const char ggml_backend_tensor_set_2d = 0;
#endif
#if STAGE >= 5
const char ggml_backend_buft_get_alloc_size_n = 0, ggml_backend_tensor_copy_n = 0;
#endif

enum { INTERFACE = STAGE < 2 ? 1 : STAGE < 5 ? 2 : 3, STRIDED_SLOTS = STAGE >= 4 ? 2 : 0 };

typedef struct buffer_table {
    ggml_function *slots[9 + STRIDED_SLOTS + (INTERFACE == 3 ? 3 : 0)];
} buffer_table;

struct ggml_context {
    int count;
    ggml_tensor tensors[GGML_SOURCES + 1];
    ggml_graph graph;
};

static void load(ggml_registry *(*entry)(void), ggml_registry **registry) {
    *registry = entry(); /* not a tail call, which would hide the caller */
}

static ggml_buffer *host_buffer(void *memory, size_t bytes, int usage);

mock mock_ggml = {
    .load = load, .version = INTERFACE, .strided_slots = STRIDED_SLOTS, .host_buffer = host_buffer};

__attribute__((format(printf, 2, 3))) void ggml_log_internal(int level, const char *format, ...) {
    (void)level;
    size_t used = strlen(mock_ggml.log);
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong on a file that is built twice
    vsnprintf(mock_ggml.log + used, sizeof mock_ggml.log - used, format, arguments);
    va_end(arguments);
}

const char *ggml_version(void) {
    return "0.0.131"; /* which says nothing of its interface */
}

const char *ggml_op_desc(const ggml_tensor *x) {
    static const char *const names[] = {"NONE",  "REVERSE", "MUL_MAT",  "VIEW",
                                        "SCALE", "ADD",     "SOFT_MAX", "MUL_MAT_ID"};
    return names[x->op];
}

size_t ggml_nbytes(const ggml_tensor *x) {
    return x->shape[3] * x->strides[3]; /* all are dense */
}

int ggml_graph_n_nodes(ggml_graph *graph) {
    return graph->count;
}

#ifndef INCOMPLETE
ggml_tensor **ggml_graph_nodes(ggml_graph *graph) {
    return graph->nodes;
}
#endif

void *ggml_backend_buffer_init(ggml_buffer_type *type, buffer_table table, void *context,
                               size_t bytes) {
    char *buffer = malloc(sizeof table + sizeof(ggml_buffer_state));
    memcpy(buffer, &table, sizeof table);
    *(ggml_buffer_state *)(buffer + sizeof table) = (ggml_buffer_state){type, context, bytes, 0};
    return buffer;
}

ggml_buffer_type *ggml_backend_cpu_buffer_type(void) {
    static void *type[16]; /* with no device */
    return (ggml_buffer_type *)type;
}

bool ggml_backend_buft_is_host(ggml_buffer_type *type) {
    return type == ggml_backend_cpu_buffer_type();
}

static ggml_buffer_state *state_of(ggml_buffer *buffer) {
    return (ggml_buffer_state *)((buffer_table *)buffer + 1);
}

/* Only of a host buffer. */
void *ggml_backend_buffer_get_base(ggml_buffer *buffer) {
    return state_of(buffer)->context;
}

static void release_host_buffer(ggml_buffer *buffer) {
    (void)buffer;
    mock_ggml.host_buffers--;
}

static void write_host_buffer(ggml_buffer *buffer, ggml_tensor *x, const void *from, size_t offset,
                              size_t bytes) {
    (void)buffer;
    memcpy((char *)x->data + offset, from, bytes);
}

static ggml_buffer *host_buffer(void *memory, size_t bytes, int usage) {
    buffer_table table = {
        {(ggml_function *)release_host_buffer,
         (ggml_function *)ggml_backend_buffer_get_base, [4] = (ggml_function *)write_host_buffer}};
    ggml_buffer *buffer =
        ggml_backend_buffer_init(ggml_backend_cpu_buffer_type(), table, memory, bytes);
    state_of(buffer)->usage = usage;
    mock_ggml.host_buffers++;
    return buffer;
}

static void set_cpu_threads(ggml_backend *cpu, int threads) {
    (void)cpu;
    mock_ggml.cpu_threads = threads;
}

static ggml_function *cpu_function(ggml_registry *registry, const char *name) {
    (void)registry;
    return strcmp(name, "ggml_backend_set_n_threads") ? NULL : (ggml_function *)set_cpu_threads;
}

ggml_backend *ggml_backend_init_by_type(int type, const char *parameters) {
    (void)parameters;
    static ggml_registry registry = {.function = cpu_function};
    static ggml_device device = {.registry = &registry};
    static void *cpu[20] = {[14 + (INTERFACE > 1) + STRIDED_SLOTS] = &device};
    bool exists = type == GGML_DEVICE_CPU && !mock_ggml.lacks_cpu;
    mock_ggml.cpu_backends += exists;
    return exists ? (ggml_backend *)cpu : NULL;
}

void ggml_backend_free(ggml_backend *cpu) {
    (void)cpu;
    mock_ggml.cpu_backends--;
}

/* Runs one OP_REVERSE, perhaps in place. */
int ggml_backend_graph_compute(ggml_backend *cpu, ggml_graph *graph) {
    (void)cpu;
    const ggml_tensor *node = graph->nodes[0];
    if (graph->count != 1 || node->op != OP_REVERSE) {
        return GGML_FAILED;
    }
    float *to = node->data, *from = node->sources[0]->data;
    for (int64_t low = 0, high = node->shape[0] - 1; low <= high; low++, high--) {
        float first = from[low];
        to[low] = from[high];
        to[high] = first;
    }
    mock_ggml.cpu_nodes++;
    return GGML_DONE;
}

ggml_context *ggml_init(ggml_context_config config) {
    (void)config;
    return calloc(1, sizeof(ggml_context));
}

void ggml_free(ggml_context *context) {
    free(context);
}

ggml_tensor *ggml_new_tensor_1d(ggml_context *context, int type, int64_t length) {
    context->tensors[context->count] = (ggml_tensor){.type = type, .shape = {length, 1, 1, 1}};
    return &context->tensors[context->count++];
}

ggml_graph *ggml_new_graph_custom(ggml_context *context, size_t capacity, bool has_gradients) {
    (void)capacity, (void)has_gradients;
    return &context->graph;
}

void ggml_graph_add_node(ggml_graph *graph, ggml_tensor *node) {
    graph->nodes[graph->count++] = node;
}
