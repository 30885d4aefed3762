#include "program.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Indices of pointers. The strided slots, if any, come before COPY and before QUEUE_COPY. */
enum { RELEASE = 0, BASE, PLACE, FILL, WRITE, READ, COPY, CLEAR, BUFFER_STATE = 9 };
enum {
    STOP = 2,
    QUEUE_WRITE,
    QUEUE_READ,
    QUEUE_COPY,
    FINISH,
    COMPUTE = 11,
    RECORD,
    FOLLOW,
    DEVICE
};
enum { ALLOCATE = 1, ALIGNMENT, TYPE_DEVICE = 6 };
enum { BUFFER_BYTES = 64 << 10, MOST_TENSORS = 16 };

#define SLOT(type, object, index) ((type)((ggml_function **)(object))[index])

mock *ggml;
ggml_device *device;
ggml_backend *backend;
ggml_graph graph;
ggml_buffer *weights, *scratch;
_Atomic int plans_made, plans_alive;
_Atomic uint32_t last_threads, last_steps;
static void *adapter;

/* The adapter binds to these three, which pass each call on to the library. */
#define REAL(function) ((__typeof__(function) *)dlsym(adapter, #function))

tenon_status tenon_plan_create(tenon_stream *stream, tenon_graph *nodes, tenon_plan **plan,
                               tenon_error *error) {
    plans_made++;
    plans_alive++;
    tenon_status status = REAL(tenon_plan_create)(stream, nodes, plan, error);
    last_steps = status ? 0 : REAL(tenon_plan_step_count)(*plan);
    return status;
}

void tenon_plan_destroy(tenon_plan *plan) {
    plans_alive -= plan != NULL;
    REAL(tenon_plan_destroy)(plan);
}

tenon_status tenon_plan_run(tenon_plan *plan, const tenon_run_config *config, tenon_error *error) {
    last_threads = config->threads;
    return REAL(tenon_plan_run)(plan, config, error);
}

ggml_registry *load_adapter(const char *variant) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.so", MOCK_FOLDER, variant);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(module, "%s", dlerror());
    adapter = dlopen(ADAPTER_FILE, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(adapter, "%s", dlerror());
    ggml = dlsym(module, "mock_ggml");
    ggml_registry *registry;
    ggml->load((ggml_registry * (*)(void)) dlsym(adapter, "ggml_backend_init"), &registry);
    return registry;
}

ggml_buffer *allocate(size_t bytes) {
    ggml_buffer_type *type = device->buffer_type(device);
    int newer = ggml->version == 3;
    ck_assert_ptr_eq(((void **)type)[TYPE_DEVICE + 2 * newer], device);
    ck_assert_uint_eq(SLOT(size_t(*)(ggml_buffer_type *), type, ALIGNMENT + newer)(type), 64);
    return SLOT(ggml_buffer * (*)(ggml_buffer_type *, size_t), type, ALLOCATE)(type, bytes);
}

void open_program(const char *variant) {
    ggml_registry *registry = load_adapter(variant);
    ck_assert_msg(registry, "%s", ggml->log);
    device = registry->device(registry, 0);
    backend = device->start_backend(device, NULL);
    ck_assert_ptr_eq(((void **)backend)[DEVICE + (ggml->version > 1) + ggml->strided_slots],
                     device);
    weights = allocate(BUFFER_BYTES);
    scratch = allocate(BUFFER_BYTES);
    set_usage(scratch, GGML_USAGE_COMPUTE);
}

void set_usage(ggml_buffer *buffer, int usage) {
    void *state =
        (void **)buffer + BUFFER_STATE + ggml->strided_slots + (ggml->version == 3 ? 3 : 0);
    ((ggml_buffer_state *)state)->usage = usage;
}

void open_newest_program(void) {
    open_program("stage5");
}

void release_buffer(ggml_buffer **buffer) {
    if (*buffer) {
        SLOT(void (*)(ggml_buffer *), *buffer, RELEASE)(*buffer);
        free(*buffer);
        *buffer = NULL;
    }
}

void close_program(void) {
    stop(backend);
    ck_assert_int_eq(plans_alive, 0);
    ck_assert_int_eq(ggml->cpu_backends, 0);
    release_buffer(&weights);
    release_buffer(&scratch);
}

void resize(ggml_tensor *x, int64_t n0, int64_t n1) {
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, n0, n1, 1, 1);
    for (int d = 0; d < TENON_RANK; d++) {
        x->shape[d] = layout.shape[d];
        x->strides[d] = layout.strides[d];
    }
}

ggml_tensor *matrix(ggml_buffer *buffer, size_t offset, int64_t n0, int64_t n1) {
    static ggml_tensor tensors[MOST_TENSORS];
    static int count;
    ck_assert_int_lt(count, MOST_TENSORS);
    ggml_tensor *x = &tensors[count];
    snprintf(x->name, sizeof x->name, "t%d", count++);
    resize(x, n0, n1);
    if (buffer) {
        x->buffer = buffer;
        x->data = (char *)SLOT(void *(*)(ggml_buffer *), buffer, BASE)(buffer) + offset;
    }
    return x;
}

ggml_tensor *vector(ggml_buffer *buffer, size_t offset, int64_t length) {
    return matrix(buffer, offset, length, 1);
}

ggml_tensor *view(ggml_tensor *x, size_t first, int64_t length) {
    ggml_tensor *part = vector(x->buffer, 0, length);
    part->view_of = x;
    part->view_offset = first * sizeof(float);
    part->data = (char *)x->data + part->view_offset;
    return part;
}

ggml_tensor *node(ggml_tensor *out, int op, ggml_tensor *a, ggml_tensor *b) {
    out->op = op;
    out->flags |= GGML_FLAG_COMPUTE;
    out->sources[0] = a;
    out->sources[1] = b;
    graph.nodes[graph.count++] = out;
    return out;
}

ggml_tensor *scale(ggml_tensor *out, ggml_tensor *x, float factor) {
    memcpy(out->words, &factor, sizeof factor);
    return node(out, OP_SCALE, x, NULL);
}

int compute_on(ggml_backend *on, ggml_graph *nodes) {
    typedef int function(ggml_backend *, ggml_graph *);
    return SLOT(function *, on, COMPUTE + ggml->strided_slots)(on, nodes);
}

int compute(void) {
    return compute_on(backend, &graph);
}

void stop(ggml_backend *on) {
    SLOT(void (*)(ggml_backend *), on, STOP)(on);
}

void finish(ggml_backend *on) {
    SLOT(void (*)(ggml_backend *), on, FINISH + ggml->strided_slots)(on);
}

void queue_write(ggml_backend *on, ggml_tensor *x, const void *from, size_t bytes) {
    typedef void function(ggml_backend *, ggml_tensor *, const void *, size_t, size_t);
    SLOT(function *, on, QUEUE_WRITE)(on, x, from, 0, bytes);
}

void queue_read(ggml_backend *on, const ggml_tensor *x, void *to, size_t bytes) {
    typedef void function(ggml_backend *, const ggml_tensor *, void *, size_t, size_t);
    SLOT(function *, on, QUEUE_READ)(on, x, to, 0, bytes);
}

bool queue_copy(ggml_backend *writer, ggml_backend *on, const ggml_tensor *from, ggml_tensor *to) {
    typedef bool function(ggml_backend *, ggml_backend *, const ggml_tensor *, ggml_tensor *);
    return SLOT(function *, on, QUEUE_COPY + ggml->strided_slots)(writer, on, from, to);
}

void record(ggml_backend *on, ggml_event *event) {
    SLOT(void (*)(ggml_backend *, ggml_event *), on, RECORD + ggml->strided_slots)(on, event);
}

void follow(ggml_backend *on, ggml_event *event) {
    SLOT(void (*)(ggml_backend *, ggml_event *), on, FOLLOW + ggml->strided_slots)(on, event);
}

void place(ggml_tensor *x) {
    ck_assert_int_eq(SLOT(int (*)(ggml_buffer *, ggml_tensor *), x->buffer, PLACE)(x->buffer, x),
                     GGML_DONE);
}

bool copy(const ggml_tensor *from, ggml_tensor *to) {
    typedef bool function(ggml_buffer *, const ggml_tensor *, ggml_tensor *);
    return SLOT(function *, to->buffer, COPY + ggml->strided_slots)(to->buffer, from, to);
}

ggml_function *extension(const char *name) {
    return device->registry->function(device->registry, name);
}

void set_threads(int threads) {
    ((void (*)(ggml_backend *, int))extension("ggml_backend_set_n_threads"))(backend, threads);
}

void clear(ggml_buffer *buffer, uint8_t value) {
    SLOT(void (*)(ggml_buffer *, uint8_t), buffer, CLEAR + ggml->strided_slots)(buffer, value);
}

void fill(ggml_tensor *x, uint8_t value, size_t offset, size_t bytes) {
    typedef void function(ggml_buffer *, ggml_tensor *, uint8_t, size_t, size_t);
    SLOT(function *, x->buffer, FILL)(x->buffer, x, value, offset, bytes);
}

void write_bytes(ggml_tensor *x, const void *from, size_t offset, size_t bytes) {
    typedef void function(ggml_buffer *, ggml_tensor *, const void *, size_t, size_t);
    SLOT(function *, x->buffer, WRITE)(x->buffer, x, from, offset, bytes);
}

void read_bytes(const ggml_tensor *x, void *to, size_t offset, size_t bytes) {
    typedef void function(ggml_buffer *, const ggml_tensor *, void *, size_t, size_t);
    SLOT(function *, x->buffer, READ)(x->buffer, x, to, offset, bytes);
}

ggml_tensor *set_values(ggml_tensor *x, const float *values, size_t bytes) {
    write_bytes(x, values, 0, bytes);
    return x;
}

void assert_holds(const ggml_tensor *x, const float *wanted, size_t bytes, const char *file,
                  int line) {
    float *got = malloc(bytes);
    read_bytes(x, got, 0, bytes);
    for (size_t i = 0; i < bytes / sizeof *got; i++) {
        ck_assert_msg(got[i] == wanted[i], "%s:%d: value %zu is %g, not %g", file, line, i, got[i],
                      wanted[i]);
    }
    free(got);
}
