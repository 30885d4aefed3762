/* A backend's plans, kept while ggml may present the same nodes again. */
#ifndef GGML_ADAPTER_PLANS_H
#define GGML_ADAPTER_PLANS_H

#include "interface.h"

#include <tenon/plan.h>

/* Beyond either, the plans used longest ago go. The newest always stays. */
enum { MOST_PLANS = 256, MOST_PLANNED_NODES = 16384 };

/* Starts zeroed, but for the stream. */
typedef struct plan_cache {
    tenon_stream *stream;
    struct cached_plan *latest;
    uint64_t epoch; /* the storage's, when they were made */
} plan_cache;

/* Whether the node does work that no plan can hold. */
bool is_lacking(const ggml_tensor *node);

/* A plan for the `*covered` nodes before the first that is lacking, exactly as they are now, or
 * null. A plan lasts until the next call on its cache. */
tenon_plan *plans_find(plan_cache *cache, ggml_tensor *const *nodes, size_t count, size_t *covered);
tenon_status plans_add(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
                       tenon_plan **plan, tenon_error *error);
void plans_forget(plan_cache *cache);

#endif
