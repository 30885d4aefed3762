/* The thread pool behind tenon_host.parallel_for. */
#ifndef HOST_POOL_H
#define HOST_POOL_H

#include "topology.h"

#include <tenon/plugin_host.h>

struct pool;

/* No call will use more than `thread_limit` threads, the caller included. Workers start when they
 * are first needed, where `topology` says; it must outlive the pool. Null when out of memory. */
struct pool *pool_create(uint32_t thread_limit, const struct topology *topology);
/* Accepts null. */
void pool_destroy(struct pool *pool);
/* Counts threads that will call it again and again, so that no worker takes their CPU between
 * calls.
 */
void pool_count_runners(struct pool *pool, int change);
/* Any thread may call it. The CPUs that callers and runners leave are shared evenly among them. */
void pool_run(struct pool *pool, uint32_t threads, uint32_t count, tenon_task *task,
              void *argument);

#endif
