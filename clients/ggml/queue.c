#include "queue.h"

#include "storage.h"

static queue *queues;
static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;

tenon_status queue_open(queue *q, tenon_error *error) {
    tenon_status status = tenon_stream_create(storage.context, &q->plans.stream, error);
    if (status == TENON_OK) {
        pthread_mutex_init(&q->lock, NULL);
        pthread_mutex_lock(&queues_lock);
        q->next = queues;
        queues = q;
        pthread_mutex_unlock(&queues_lock);
    }
    return status;
}

static queue **link_to(const queue *q) {
    queue **link = &queues;
    while (*link && *link != q) {
        link = &(*link)->next;
    }
    return link;
}

void queue_close(queue *q) {
    pthread_mutex_lock(&queues_lock);
    queue_finish(q);
    plans_forget(&q->plans);
    *link_to(q) = q->next;
    pthread_mutex_unlock(&queues_lock);
    tenon_stream_destroy(q->plans.stream);
    pthread_mutex_destroy(&q->lock);
}

void queue_finish(queue *q) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = tenon_stream_wait(q->plans.stream, &error);
    if (status != TENON_OK && status != TENON_CANCELLED) {
        library_log(GGML_LOG_ERROR, "%s", error.message);
    }
    q->failure = q->failure ? q->failure : status;
}

void queues_finish(const queue *q) {
    pthread_mutex_lock(&queues_lock);
    queue *open = *link_to(q);
    if (open) {
        pthread_mutex_lock(&open->lock);
        queue_finish(open);
        pthread_mutex_unlock(&open->lock);
    }
    pthread_mutex_unlock(&queues_lock);
}

void queues_forget_plans(void) {
    pthread_mutex_lock(&queues_lock);
    for (queue *q = queues; q; q = q->next) {
        pthread_mutex_lock(&q->lock);
        plans_forget(&q->plans);
        pthread_mutex_unlock(&q->lock);
    }
    pthread_mutex_unlock(&queues_lock);
}
