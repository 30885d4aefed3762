/* A backend's plans, kept while ggml may present the same nodes again. */
#ifndef GGML_ADAPTER_PLANS_H
#define GGML_ADAPTER_PLANS_H

#include "interface/ggml.h"

#include <tenon/plan.h>

/* Beyond either, the plans used longest ago go. The newest always stays. */
enum { MOST_PLANS = 256, MOST_PLANNED_NODES = 16384 };

typedef struct cached_plan cached_plan;

/* Starts zeroed, but for the stream. */
typedef struct plan_cache {
    tenon_stream *stream;
    cached_plan *latest;
    uint64_t epoch; /* the storage's, when they were made */
} plan_cache;

/* Whether the node does work that no plan can hold. */
bool is_lacking(const ggml_tensor *node);

/* A plan for the `*covered` nodes before the first that is lacking, exactly as they are now, or
 * null. A plan lasts until the next call on its cache. */
const cached_plan *plans_find(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
                              size_t *covered);
tenon_status plans_add(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
                       const cached_plan **plan, tenon_error *error);
void plans_forget(plan_cache *cache);

/* As tenon_plan_run. It counts the nodes in the ledger. */
tenon_status plans_run(const cached_plan *plan, const tenon_run_config *config, tenon_error *error);
/* Whether an accelerator has some of its nodes, so that a run may return before it ends. */
bool plans_is_queued(const cached_plan *plan);

#endif
