#include "backend.h"

#include "borrow.h"
#include "buffers.h"
#include "exec/ledger.h"
#include "queue.h"

#include <stdlib.h>

typedef struct backend {
    object_room outside; /* first, so that ggml's pointer is to this */
    queue work;
    borrower cpu;
    uint32_t threads;
    bool (*should_abort)(void *);
    void *abort_user;
} backend;

static int32_t poll_abort(void *user) {
    const backend *b = user;
    return b->should_abort(b->abort_user);
}

static tenon_status borrow(backend *b, ggml_tensor *node, tenon_error *error) {
    queue_finish(&b->work);
    if (b->work.failure || (b->should_abort && poll_abort(b))) {
        return TENON_CANCELLED;
    }
    return borrow_cpu(&b->cpu, node, b->threads, error);
}

/* Runs as many of the nodes as one plan can, or borrows the first, and says how many are done. */
static tenon_status run_some(backend *b, ggml_tensor *const *nodes, size_t count, size_t *done,
                             tenon_error *error) {
    const cached_plan *found = plans_find(&b->work.plans, nodes, count, done);
    if (!found) {
        size_t runnable = 0;
        while (runnable < count && !is_lacking(nodes[runnable])) {
            runnable++;
        }
        *done = runnable ? runnable : 1;
        tenon_status status = buffers_adopt(nodes, *done, error);
        if (status == TENON_OK) {
            status = runnable ? plans_add(&b->work.plans, nodes, runnable, &found, error)
                              : borrow(b, nodes[0], error);
        }
        if (!found) {
            return status;
        }
    }
    tenon_run_config run = TENON_INIT(tenon_run_config);
    run.threads = b->threads;
    run.should_abort = b->should_abort ? poll_abort : NULL;
    run.abort_user = b;
    tenon_status status = plans_run(found, &run, error);
    /* Only a graph that has ended can give its own status. */
    if (!plans_is_queued(found) || b->should_abort) {
        queue_finish(&b->work);
    }
    return status;
}

static int compute(ggml_backend *outside, ggml_graph *graph) {
    backend *b = (backend *)outside;
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = TENON_OK;
    size_t count = (size_t)ggml.node_count(graph);
    pthread_mutex_lock(&b->work.lock);
    for (size_t first = 0, done; first < count && !status && !b->work.failure; first += done) {
        status = run_some(b, ggml.nodes(graph) + first, count - first, &done, &error);
    }
    if (status != TENON_OK && status != TENON_CANCELLED) {
        library_log(GGML_LOG_ERROR, "%s", error.message);
        ledger_note(LEDGER_FAULT, "", error.message);
    }
    status = b->work.failure ? b->work.failure : status;
    b->work.failure = TENON_OK;
    pthread_mutex_unlock(&b->work.lock);
    if (status == TENON_OK || status == TENON_CANCELLED) {
        return status == TENON_OK ? GGML_DONE : GGML_ABORTED;
    }
    return status == TENON_NO_MEMORY ? GGML_NO_MEMORY : GGML_FAILED;
}

/* Returns whether all the queued work succeeded. */
static bool await_work(backend *b) {
    pthread_mutex_lock(&b->work.lock);
    queue_finish(&b->work);
    bool succeeded = !b->work.failure;
    pthread_mutex_unlock(&b->work.lock);
    return succeeded;
}

static void finish(ggml_backend *outside) {
    await_work((backend *)outside);
}

/* Here and below, a tensor that is not in the adapter's buffers is in a host buffer. */
static void write_tensor(ggml_backend *outside, ggml_tensor *x, const void *from, size_t offset,
                         size_t bytes) {
    backend *b = (backend *)outside;
    if (!is_in_tenon(x)) {
        functions_of(root_of(x)->buffer).write(root_of(x)->buffer, x, from, offset, bytes);
    } else if (bytes) {
        pthread_mutex_lock(&b->work.lock);
        storage_write(b->work.plans.stream, x, from, offset, bytes);
        pthread_mutex_unlock(&b->work.lock);
    }
}

/* A plugin's read is complete when it returns, so this one waits. */
static void read_tensor(ggml_backend *outside, const ggml_tensor *x, void *to, size_t offset,
                        size_t bytes) {
    if (!await_work((backend *)outside)) {
        memset(to, 0xff, bytes);
    } else if (bytes) {
        functions_of(root_of(x)->buffer).read(root_of(x)->buffer, x, to, offset, bytes);
    }
}

static bool copy(ggml_backend *writer, ggml_backend *outside, const ggml_tensor *from,
                 ggml_tensor *to) {
    backend *b = (backend *)outside;
    if (device_of(writer) != device_of(outside) || !is_in_tenon(from) || !is_in_tenon(to) ||
        is_empty(from)) {
        return false;
    }
    if (writer != outside) {
        finish(writer);
    }
    pthread_mutex_lock(&b->work.lock);
    storage_copy(b->work.plans.stream, to, from);
    pthread_mutex_unlock(&b->work.lock);
    return true;
}

ggml_event *event_create(ggml_device *device) {
    ggml_event *event = malloc(sizeof *event);
    if (event) {
        *event = (ggml_event){.device = device};
    }
    return event;
}

void event_release(ggml_device *device, ggml_event *event) {
    (void)device;
    free(event);
}

void event_await(ggml_device *device, ggml_event *event) {
    (void)device;
    queues_finish(event->context);
}

static void record_event(ggml_backend *outside, ggml_event *event) {
    event->context = &((backend *)outside)->work;
}

/* A queue keeps its own order. Another's is awaited. */
static void follow_event(ggml_backend *outside, ggml_event *event) {
    if (event->context != &((backend *)outside)->work) {
        event->device->await_event(event->device, event);
    }
}

static const char *name(ggml_backend *outside) {
    (void)outside;
    return ADAPTER_NAME;
}

static void release(ggml_backend *outside) {
    backend *b = (backend *)outside;
    queue_close(&b->work);
    borrower_release(&b->cpu);
    free(b);
}

ggml_backend *backend_start(ggml_device *device, const char *parameters) {
    (void)parameters;
    static const uint8_t identity[16] = "Tenon for ggml";
    static const backend_functions functions = {.identity = &identity,
                                                .name = name,
                                                .release = release,
                                                .write = write_tensor,
                                                .read = read_tensor,
                                                .copy = copy,
                                                .finish = finish,
                                                .compute = compute,
                                                .record_event = record_event,
                                                .follow_event = follow_event};
    tenon_error error = {sizeof error, "out of host memory"};
    backend *b = calloc(1, sizeof *b);
    if (!b || queue_open(&b->work, &error) != TENON_OK) {
        library_log(GGML_LOG_ERROR, "%s", error.message);
        free(b);
        return NULL;
    }
    return lay_out_backend(&b->outside, &functions, device);
}

void backend_set_threads(ggml_backend *outside, int threads) {
    ((backend *)outside)->threads = threads > 0 ? (uint32_t)threads : 0;
}

void backend_set_abort_callback(ggml_backend *outside, bool (*should_abort)(void *), void *user) {
    backend *b = (backend *)outside;
    b->should_abort = should_abort;
    b->abort_user = user;
}
