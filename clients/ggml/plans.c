#include "plans.h"

#include "exec/ledger.h"
#include "storage.h"
#include "translate/translate.h"

#include <stdlib.h>

/* A plan's nodes of one op on one device. */
typedef struct tally {
    const char *op, *device;
    ledger_row *row;
    uint64_t count;
} tally;

struct cached_plan {
    cached_plan *older;
    tenon_plan *plan;
    survey tensors;
    bool is_queued;
    tally *tallies;
    size_t tally_count;
};

/* Drops a plan and all older ones. */
static void drop_from(cached_plan **link) {
    while (*link) {
        cached_plan *dropped = *link;
        *link = dropped->older;
        tenon_plan_destroy(dropped->plan);
        survey_destroy(&dropped->tensors);
        free(dropped->tallies);
        free(dropped);
    }
}

void plans_forget(plan_cache *cache) {
    drop_from(&cache->latest);
}

static void drop_outdated(plan_cache *cache) {
    uint64_t epoch = storage.epoch;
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
    return is_computed(node) && node_support(node, NULL) == NODE_LACKING;
}

const cached_plan *plans_find(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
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
            return found;
        }
    }
    return NULL;
}

typedef struct placed_node {
    const char *device;
    uint64_t nanoseconds;
} placed_node;

/* The plan's nodes in the order of their adding. The caller frees them. */
static placed_node *find_nodes(cached_plan *made) {
    placed_node *nodes = calloc(tenon_plan_step_count(made->plan) + 1, sizeof *nodes);
    tenon_step_report step = TENON_INIT(tenon_step_report);
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; nodes && tenon_plan_step(made->plan, i, &step) == TENON_OK; i++) {
        if (step.kind == TENON_STEP_NODE) {
            tenon_context_device(storage.context, step.device, &device);
            made->is_queued |= device.role == TENON_ROLE_ACCELERATOR;
            nodes[step.node_index] = (placed_node){device.name, step.nanoseconds};
        }
    }
    return nodes;
}

static const char *device_of_costliest(const placed_node *nodes, uint32_t count) {
    const placed_node *costliest = nodes;
    for (const placed_node *it = nodes; it < nodes + count; it++) {
        costliest = it->nanoseconds >= costliest->nanoseconds ? it : costliest;
    }
    return costliest->device;
}

static bool add_tally(cached_plan *made, const char *op, const char *device) {
    for (tally *it = made->tallies; it && it < made->tallies + made->tally_count; it++) {
        if (it->op == op && it->device == device) {
            it->count++;
            return true;
        }
    }
    tally *grown = realloc(made->tallies, (made->tally_count + 1) * sizeof *grown);
    if (grown) {
        grown[made->tally_count++] = (tally){op, device, ledger_find(LEDGER_RAN, op, device), 1};
        made->tallies = grown;
    }
    return grown;
}

/* A node that added none of its own is part of the one before. */
static tenon_status tally_nodes(cached_plan *made, tenon_error *error) {
    const survey *s = &made->tensors;
    const char *device = NULL;
    placed_node *placed = find_nodes(made);
    bool has_memory = placed;
    for (size_t n = 0, index = 0; n < s->node_count && has_memory; n++) {
        const surveyed *node = survey_find(s, s->nodes[n]);
        device = node->added ? device_of_costliest(placed + index, node->added) : device;
        index += node->added;
        has_memory =
            !node->is_written || !device || add_tally(made, ggml.op_name(s->nodes[n]), device);
    }
    free(placed);
    return has_memory ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "out of host memory");
}

static tenon_status make_plan(plan_cache *cache, cached_plan *made, tenon_error *error) {
    tenon_graph *graph;
    tenon_status status = tenon_graph_create(storage.context, &graph, error);
    if (status != TENON_OK) {
        return status;
    }
    pthread_mutex_lock(&storage.lock);
    status = translate_graph(graph, &made->tensors, error);
    drop_outdated(cache); /* under the lock, so that the new plan is of this epoch */
    pthread_mutex_unlock(&storage.lock);
    status = status ? status : tenon_plan_create(cache->stream, graph, &made->plan, error);
    tenon_graph_destroy(graph);
    return status ? status : tally_nodes(made, error);
}

tenon_status plans_add(plan_cache *cache, ggml_tensor *const *nodes, size_t count,
                       const cached_plan **plan, tenon_error *error) {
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
    *plan = made;
    return TENON_OK;
}

tenon_status plans_run(const cached_plan *plan, const tenon_run_config *config,
                       tenon_error *error) {
    tenon_status status = tenon_plan_run(plan->plan, config, error);
    for (size_t i = 0; i < plan->tally_count && status == TENON_OK; i++) {
        ledger_count(plan->tallies[i].row, plan->tallies[i].count);
    }
    return status;
}

bool plans_is_queued(const cached_plan *plan) {
    return plan->is_queued;
}
