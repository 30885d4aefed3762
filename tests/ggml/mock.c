/* WIDE and FLAGGED add the two changes to ggml's interface. INCOMPLETE leaves out a function. */
#include "mock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

#ifdef WIDE
enum { STRIDED_SLOTS = 2 };
const char ggml_backend_tensor_set_2d = 0;
#else
enum { STRIDED_SLOTS = 0 };
#endif
#ifdef FLAGGED
const char ggml_build_forward_select = 0;
#endif

typedef struct buffer_table {
    ggml_function *slots[9 + STRIDED_SLOTS];
} buffer_table;

struct ggml_context {
    int count;
    ggml_tensor tensors[GGML_SOURCES + 1];
    ggml_graph graph;
};

static void load(ggml_registry *(*entry)(void), ggml_registry **registry) {
    *registry = entry(); /* not a tail call, which would hide the caller */
}

mock mock_ggml = {.load = load, .strided_slots = STRIDED_SLOTS};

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
    return mock_ggml.version;
}

const char *ggml_op_desc(const ggml_tensor *x) {
    static const char *const names[] = {"NONE", "REVERSE", "MUL_MAT", "VIEW", "SCALE", "ADD"};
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
    static ggml_backend cpu;
    (STRIDED_SLOTS ? &cpu.wide.tail : &cpu.narrow.tail)->device = &device;
    bool exists = type == GGML_DEVICE_CPU && !mock_ggml.lacks_cpu;
    mock_ggml.cpu_backends += exists;
    return exists ? &cpu : NULL;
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
