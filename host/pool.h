/* The thread pool behind tenon_host.parallel_for. */
#ifndef HOST_POOL_H
#define HOST_POOL_H

#include <tenon/plugin_host.h>

struct pool;

/* No call will use more than `thread_limit` threads, the caller included. Workers start when they
 * are first needed. Null when out of memory. */
struct pool *pool_create(uint32_t thread_limit);
/* Accepts null. */
void pool_destroy(struct pool *pool);
/* Any thread may call it. While the workers serve one call, other callers work alone. */
void pool_run(struct pool *pool, uint32_t threads, uint32_t count, tenon_task *task,
              void *argument);

#endif
