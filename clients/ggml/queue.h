/* A backend's stream and plans, and the list of all of them. */
#ifndef GGML_ADAPTER_QUEUE_H
#define GGML_ADAPTER_QUEUE_H

#include "plans.h"

#include <pthread.h>

typedef struct queue {
    struct queue *next;
    pthread_mutex_t lock; /* held to use the rest */
    plan_cache plans;
    /* The failure of queued work that ggml has not been told of: a graph's is its only status. */
    tenon_status failure;
} queue;

/* `q` starts zeroed. */
tenon_status queue_open(queue *q, tenon_error *error);
void queue_close(queue *q);

/* Waits for the queued work, and logs and keeps its failure. Needs the lock. */
void queue_finish(queue *q);

/* These take the locks. */

/* The queue may be null, or have been closed. */
void queues_finish(const queue *q);
/* Empties every cache, once its current graph has ended. */
void queues_forget_plans(void);

#endif
