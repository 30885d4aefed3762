#include "backend.h"

#include "borrow.h"
#include "buffers.h"
#include "plans.h"
#include "translate.h"

#include <stdlib.h>

typedef struct backend {
    ggml_backend outside; /* first, so that ggml's pointer is to this */
    struct backend *next;
    pthread_mutex_t lock; /* held while it computes */
    plan_cache plans;
    borrower cpu;
    uint32_t threads;
    bool (*should_abort)(void *);
    void *abort_user;
} backend;

static backend *backends;
static pthread_mutex_t backends_lock = PTHREAD_MUTEX_INITIALIZER;

static int32_t poll_abort(void *user) {
    const backend *b = user;
    return b->should_abort(b->abort_user);
}

/* Runs as many of the nodes as one plan can, or borrows the first, and says how many are done. */
static tenon_status run_some(backend *b, ggml_tensor *const *nodes, size_t count, size_t *done,
                             tenon_error *error) {
    tenon_plan *plan = plans_find(&b->plans, nodes, count, done);
    if (!plan) {
        *done = 0;
        while (*done < count && !is_lacking(nodes[*done])) {
            ++*done;
        }
        if (*done == 0) {
            *done = 1;
            bool is_aborted = b->should_abort && poll_abort(b);
            return is_aborted ? TENON_CANCELLED : borrow_cpu(&b->cpu, nodes[0], b->threads, error);
        }
        tenon_status status = plans_add(&b->plans, nodes, *done, &plan, error);
        if (status != TENON_OK) {
            return status;
        }
    }
    tenon_run_config run = TENON_INIT(tenon_run_config);
    run.threads = b->threads;
    run.should_abort = b->should_abort ? poll_abort : NULL;
    run.abort_user = b;
    tenon_status status = tenon_plan_run(plan, &run, error);
    return status ? status : tenon_stream_wait(b->plans.stream, error);
}

static int compute(ggml_backend *outside, ggml_graph *graph) {
    backend *b = (backend *)outside;
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = TENON_OK;
    size_t count = (size_t)ggml.node_count(graph);
    pthread_mutex_lock(&b->lock);
    for (size_t first = 0, done; first < count && status == TENON_OK; first += done) {
        status = run_some(b, ggml.nodes(graph) + first, count - first, &done, &error);
    }
    pthread_mutex_unlock(&b->lock);
    if (status == TENON_OK || status == TENON_CANCELLED) {
        return status == TENON_OK ? GGML_DONE : GGML_ABORTED;
    }
    library_log(GGML_LOG_ERROR, "%s", error.message);
    return status == TENON_NO_MEMORY ? GGML_NO_MEMORY : GGML_FAILED;
}

static const char *name(ggml_backend *outside) {
    (void)outside;
    return ADAPTER_NAME;
}

static void release(ggml_backend *outside) {
    backend *b = (backend *)outside;
    pthread_mutex_lock(&backends_lock);
    backend **link = &backends;
    while (*link != b) {
        link = &(*link)->next;
    }
    *link = b->next;
    pthread_mutex_unlock(&backends_lock);
    plans_forget(&b->plans);
    tenon_stream_destroy(b->plans.stream);
    borrower_release(&b->cpu);
    pthread_mutex_destroy(&b->lock);
    free(b);
}

ggml_backend *backend_start(ggml_device *device, const char *parameters) {
    (void)parameters;
    static const uint8_t identity[16] = "Tenon for ggml";
    tenon_error error = {sizeof error, "out of host memory"};
    backend *b = calloc(1, sizeof *b);
    if (!b || tenon_stream_create(adapter_storage.context, &b->plans.stream, &error) != TENON_OK) {
        library_log(GGML_LOG_ERROR, "%s", error.message);
        free(b);
        return NULL;
    }
    b->outside.narrow.head = (ggml_backend_head){&identity, name, release};
    *backend_tail(&b->outside) =
        (ggml_backend_tail){.compute = compute, .device = device, .context = b};
    pthread_mutex_init(&b->lock, NULL);
    pthread_mutex_lock(&backends_lock);
    b->next = backends;
    backends = b;
    pthread_mutex_unlock(&backends_lock);
    return &b->outside;
}

void backend_set_threads(ggml_backend *outside, int threads) {
    ((backend *)outside)->threads = threads > 0 ? (uint32_t)threads : 0;
}

void backend_set_abort_callback(ggml_backend *outside, bool (*should_abort)(void *), void *user) {
    backend *b = (backend *)outside;
    b->should_abort = should_abort;
    b->abort_user = user;
}

void backends_forget_plans(void) {
    pthread_mutex_lock(&backends_lock);
    for (backend *b = backends; b; b = b->next) {
        pthread_mutex_lock(&b->lock);
        plans_forget(&b->plans);
        pthread_mutex_unlock(&b->lock);
    }
    pthread_mutex_unlock(&backends_lock);
}
