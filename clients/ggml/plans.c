#include "plans.h"

#include "buffers.h"
#include "survey.h"
#include "translate.h"

#include <stdlib.h>

typedef struct cached_plan {
    struct cached_plan *older;
    tenon_plan *plan;
    survey tensors;
} cached_plan;

/* Drops a plan and all older ones. */
static void drop_from(cached_plan **link) {
    while (*link) {
        cached_plan *dropped = *link;
        *link = dropped->older;
        tenon_plan_destroy(dropped->plan);
        survey_destroy(&dropped->tensors);
        free(dropped);
    }
}

void plans_forget(plan_cache *cache) {
    drop_from(&cache->latest);
}

static void drop_outdated(plan_cache *cache) {
    uint64_t epoch = adapter_storage.epoch;
    if (cache->epoch != epoch) {
        cache->epoch = epoch;
        plans_forget(cache);
    }
}

static void drop_excess(plan_cache *cache) {
    size_t plans = 1, nodes = cache->latest->tensors.node_count;
    cached_plan **link = &cache->latest->older;
    while (*link && ++plans <= MOST_PLANS &&
           (nodes += (*link)->tensors.node_count) <= MOST_PLANNED_NODES) {
        link = &(*link)->older;
    }
    drop_from(link);
}

bool is_lacking(const ggml_tensor *node) {
    return is_computed(node) && node_support(adapter_storage.context, node) == NODE_LACKING;
}

tenon_plan *plans_find(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
                       size_t *covered) {
    drop_outdated(cache);
    for (cached_plan **link = &cache->latest; *link; link = &(*link)->older) {
        cached_plan *found = *link;
        size_t end = found->tensors.node_count;
        if (survey_still_holds(&found->tensors, nodes, count) &&
            (end == count || is_lacking(nodes[end]))) {
            *link = found->older;
            found->older = cache->latest;
            cache->latest = found;
            *covered = end;
            return found->plan;
        }
    }
    return NULL;
}

static tenon_status make_plan(plan_cache *cache, cached_plan *made, tenon_error *error) {
    tenon_graph *graph;
    tenon_status status = tenon_graph_create(adapter_storage.context, &graph, error);
    if (status != TENON_OK) {
        return status;
    }
    pthread_mutex_lock(&adapter_storage.lock);
    status = translate_graph(graph, &made->tensors, error);
    drop_outdated(cache); /* under the lock, so that the new plan is of this epoch */
    pthread_mutex_unlock(&adapter_storage.lock);
    status = status ? status : tenon_plan_create(cache->stream, graph, &made->plan, error);
    tenon_graph_destroy(graph);
    return status;
}

tenon_status plans_add(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
                       tenon_plan **plan, tenon_error *error) {
    cached_plan *made = calloc(1, sizeof *made);
    tenon_status status = made && survey_create(&made->tensors, nodes, count)
                              ? make_plan(cache, made, error)
                              : TENON_FAIL(error, TENON_NO_MEMORY, "out of host memory");
    if (status != TENON_OK) {
        drop_from(&made);
        return status;
    }
    made->older = cache->latest;
    cache->latest = made;
    drop_excess(cache);
    *plan = made->plan;
    return TENON_OK;
}
