#include "households.h"

#include "claims.h"

#include <stdlib.h>

static void hear_nodes(const struct survey *survey, struct tenant *tenants) {
    const tenon_context *context = survey->context;
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const struct surveyed_node *it = survey->nodes[n];
        uint64_t capable = 0;
        uint64_t best = best_devices(it->offers, able_devices(context, it->offers, true), 0);
        bool is_pinned = best && it->offers[__builtin_ctzll(best)].claim_rank < RANK_LISTED;
        for (uint32_t d = 0; d < context->device_count; d++) {
            capable |= (uint64_t)(offer_rank(&it->offers[d]) < RANK_REFERENCE_FALLBACK) << d;
        }
        for (uint32_t i = 0; i <= it->node.input_count; i++) {
            const struct owner *owner = owner_of(node_operand(&it->node, i));
            if (owner) {
                struct tenant *tenant = &tenants[owner->index];
                tenant->capable &= capable;
                tenant->pinned = !tenant->pinned && is_pinned ? best : tenant->pinned;
                tenant->reader =
                    !tenant->reader && i < it->node.input_count ? &it->node : tenant->reader;
            }
        }
    }
}

static double own_cost(const struct offer *offer, uint64_t runs) {
    const tenon_bid *bid = offer->claim ? &offer->claim->bid : &offer->bid;
    return ((double)bid->nanoseconds + (double)bid->first_nanoseconds / (double)runs) /
           (offer->claim ? offer->claim->count : 1);
}

double node_cost(const struct survey *survey, const struct surveyed_node *it, uint32_t device) {
    uint64_t runs = it->graph->usage.runs;
    if (it->offers[device].claim || !it->offers[device].refusal) {
        return own_cost(&it->offers[device], runs);
    }
    double slowest = 0;
    for (uint32_t d = 0; d < survey->context->device_count; d++) {
        const struct offer *offer = &it->offers[d];
        double cost = offer_rank(offer) < RANK_REFERENCE_FALLBACK ? own_cost(offer, runs) : 0;
        slowest = cost > slowest ? cost : slowest;
    }
    return slowest;
}

static int compare_orders(const tenon_group *a, const tenon_group *b) {
    return (a->order > b->order) - (a->order < b->order);
}

static int find_household(const void *group, const void *household) {
    return compare_orders(group, ((const struct household *)household)->group);
}

static int by_group(const void *a, const void *b) {
    return compare_orders(((const struct tenant *)a)->buffer->config.group,
                          ((const struct tenant *)b)->buffer->config.group);
}

static void add_costs(const struct survey *survey, const struct households *all, uint32_t n) {
    const struct surveyed_node *it = survey->nodes[n];
    for (uint32_t i = 0; i <= it->node.input_count; i++) {
        const tenon_buffer *buffer = buffer_of(node_operand(&it->node, i));
        struct household *found = NULL;
        if (buffer && buffer->config.group) {
            found =
                bsearch(buffer->config.group, all->each, all->count, sizeof *found, find_household);
        }
        if (found && found->counted <= n) {
            found->counted = n + 1;
            for (uint32_t d = 0; d < survey->context->device_count; d++) {
                found->costs[d] += node_cost(survey, it, d) * (double)it->graph->usage.runs;
            }
        }
    }
}

tenon_status find_households(struct survey *survey, struct households *found) {
    struct tenant *tenants = ARENA_NEW(&survey->arena, struct tenant, survey->owner_count);
    *found =
        (struct households){ARENA_NEW(&survey->arena, struct household, survey->owner_count), 0};
    if (!tenants || !found->each) {
        return OUT_OF_MEMORY(survey->error);
    }
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        tenants[i] = (struct tenant){survey->owners[i].buffer, .capable = UINT64_MAX,
                                     .first_node = survey->owners[i].life.first};
    }
    hear_nodes(survey, tenants);
    size_t count = 0;
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        if (is_homeless(&survey->owners[i]) && tenants[i].buffer->config.group) {
            tenants[count++] = tenants[i];
        }
    }
    qsort(tenants, count, sizeof *tenants, by_group);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_group(&tenants[i - 1], &tenants[i]) != 0) {
            double *costs = ARENA_NEW(&survey->arena, double, survey->context->device_count);
            if (!costs) {
                return OUT_OF_MEMORY(survey->error);
            }
            found->each[found->count++] =
                (struct household){tenants[i].buffer->config.group, &tenants[i], .costs = costs};
        }
        found->each[found->count - 1].count++;
    }
    for (uint32_t n = 0; n < survey->node_count; n++) {
        add_costs(survey, found, n);
    }
    return TENON_OK;
}
