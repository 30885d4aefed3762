/* Choosing where buffers live: by group before nodes are placed, and the rest at first use. */
#include "planner.h"

#include <stdlib.h>

/* A buffer that needs a home, and what its nodes allow. */
struct tenant {
    tenon_buffer *buffer;
    uint64_t capable; /* the devices that run all its nodes */
    uint64_t pinned;  /* the devices that the first pinned one of them is pinned to */
};

struct housing {
    struct planner *planner;
    uint64_t reserved[MAX_DEVICES + 1]; /* by space: scratch still to come */
    uint64_t opened, closed;            /* devices that took a group; and then turned one away */
};

static bool is_homeless(const struct owner *owner) {
    return owner && owner->is_used && owner->buffer && !owner->buffer->home;
}

static bool any_homeless(const struct planner *planner, bool grouped_only) {
    for (uint32_t i = 0; i < planner->owner_count; i++) {
        const struct owner *owner = &planner->owners[i];
        if (is_homeless(owner) && (!grouped_only || owner->buffer->config.group)) {
            return true;
        }
    }
    return false;
}

/* Assumes that each device may come to hold all the transients of the largest graph yet seen. */
static void reserve_scratch(struct housing *housing) {
    const struct planner *planner = housing->planner;
    for (uint32_t d = 0; d < planner->context->device_count; d++) {
        struct space *space = planner->context->devices[d]->space;
        if (space_is_host(space)) {
            continue;
        }
        uint64_t workspace = 0;
        for (uint32_t n = 0; n < planner->node_count; n++) {
            const struct offer *offer = &offers_for(planner, n)[d];
            workspace = max_u64(workspace, offer->refusal ? 0 : offer->bid.workspace_bytes);
        }
        uint64_t scratch = lay_out_lifetimes(planner->transients, space->alignment);
        uint64_t needed = add_saturating(scratch, workspace);
        if (needed <= space->budget.limit) { /* else that graph will never run here */
            needed = space->scratch_wanted = max_u64(space->scratch_wanted, needed);
        }
        if (planner->stream) {
            const struct stream_space *held = &planner->stream->spaces[space->index];
            needed -= min_u64(needed, held->scratch.bytes + held->workspace.bytes);
        }
        housing->reserved[space->index] = needed;
    }
}

/* Leaves room for the space's scratch, and for that of the others in use on its card. */
static bool has_room(const struct housing *housing, const struct space *space, uint64_t bytes) {
    if (space_is_host(space)) {
        return true;
    }
    const tenon_context *context = housing->planner->context;
    const struct budget *card = space->budget.parent;
    uint64_t needed = add_saturating(bytes, housing->reserved[space->index]);
    uint64_t needed_on_card = needed;
    for (uint32_t s = 0; s < context->space_count; s++) {
        const struct budget *other = &context->spaces[s]->budget;
        if (s != space->index && other->parent == card && other->used) {
            needed_on_card = add_saturating(needed_on_card, housing->reserved[s]);
        }
    }
    return needed <= budget_room(&space->budget) && needed_on_card <= budget_room(card);
}

/* Gives the buffer a home in `space` if it fits there, and otherwise on the host. */
static bool house(const struct housing *housing, tenon_buffer *buffer, struct space *space) {
    uint64_t bytes = buffer->config.bytes;
    bool fits = bytes <= space->largest_buffer && has_room(housing, space, bytes);
    buffer_set_home(buffer, fits ? space : &buffer->context->host);
    return fits;
}

static void survey_nodes(const struct planner *planner, struct tenant *tenants) {
    const tenon_context *context = planner->context;
    for (uint32_t n = 0; n < planner->node_count; n++) {
        const struct offer *offers = offers_for(planner, n);
        uint64_t capable = 0;
        uint64_t best = best_devices(context, offers, NULL);
        uint64_t pinned = best && offers[__builtin_ctzll(best)].rank < RANK_LISTED ? best : 0;
        for (uint32_t d = 0; d < context->device_count; d++) {
            capable |= (uint64_t)(offers[d].rank < RANK_REFERENCE_FALLBACK) << d;
        }
        for (uint32_t i = 0; i <= planner->nodes[n].input_count; i++) {
            const struct owner *owner = owner_for(planner, node_operand(&planner->nodes[n], i));
            if (owner) {
                struct tenant *tenant = &tenants[owner->index];
                tenant->capable &= capable;
                tenant->pinned = tenant->pinned ? tenant->pinned : pinned;
            }
        }
    }
}

/* A group with buffers that need homes. */
struct household {
    const tenon_group *group;
    const struct tenant *tenants;
    size_t count;
    uint64_t *costs;  /* each device's time for the group's nodes */
    uint32_t counted; /* the nodes before this one are in `costs` */
};

static int compare_orders(const tenon_group *a, const tenon_group *b) {
    return (a->order > b->order) - (a->order < b->order);
}

static int find_household(const void *group, const void *household) {
    return compare_orders(group, ((const struct household *)household)->group);
}

/* A node that a device refuses costs it the slowest other bid. */
static void add_costs(const struct planner *planner, uint32_t node, uint64_t *costs) {
    uint32_t device_count = planner->context->device_count;
    const struct offer *offers = offers_for(planner, node);
    uint64_t slowest = 0;
    for (uint32_t d = 0; d < device_count; d++) {
        if (offers[d].rank < RANK_REFERENCE_FALLBACK) {
            slowest = max_u64(slowest, offers[d].bid.nanoseconds);
        }
    }
    for (uint32_t d = 0; d < device_count; d++) {
        costs[d] =
            add_saturating(costs[d], offers[d].refusal ? slowest : offers[d].bid.nanoseconds);
    }
}

static void estimate_households(const struct planner *planner, struct household *households,
                                size_t count) {
    for (uint32_t n = 0; n < planner->node_count; n++) {
        for (uint32_t i = 0; i <= planner->nodes[n].input_count; i++) {
            const struct owner *owner = owner_for(planner, node_operand(&planner->nodes[n], i));
            const tenon_group *group = owner && owner->buffer ? owner->buffer->config.group : NULL;
            struct household *found =
                group ? bsearch(group, households, count, sizeof *found, find_household) : NULL;
            if (found && found->counted <= n) {
                found->counted = n + 1;
                add_costs(planner, n, found->costs);
            }
        }
    }
}

/* The best of `untried`: the group's own device, then by rank, then by cost. */
static const struct device *next_device(const tenon_context *context, const tenon_group *group,
                                        const uint64_t *costs, uint64_t untried) {
    if (group->device && (untried >> group->device->index & 1)) {
        return group->device;
    }
    const struct device *best = NULL;
    for (uint32_t d = 0; d < context->device_count; d++) {
        const struct device *device = context->devices[d];
        if ((untried >> d & 1) && device->rank != RANK_NEVER &&
            (!best || device->rank < best->rank ||
             (device->rank == best->rank && costs[d] < costs[best->index]))) {
            best = device;
        }
    }
    return best;
}

static bool may_live_on(const struct tenant *tenant, const struct device *device) {
    return !tenant->buffer->home && (tenant->capable >> device->index & 1) &&
           tenant->buffer->config.bytes <= device->space->largest_buffer;
}

/* The device takes all the group's buffers that it can work on, or none. */
static void offer_group(struct housing *housing, const struct tenant *tenants, size_t count,
                        const struct device *device) {
    uint64_t bit = UINT64_C(1) << device->index;
    tenon_group *group = tenants[0].buffer->config.group;
    bool offloads = !space_is_host(device->space);
    if (offloads && !group->is_offloaded &&
        group->context->groups_offloaded >= group->context->group_limit) {
        return;
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += may_live_on(&tenants[i], device) ? tenants[i].buffer->config.bytes : 0;
    }
    if (!has_room(housing, device->space, bytes)) {
        housing->closed |= housing->opened & bit; /* so that each device has one run of groups */
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (may_live_on(&tenants[i], device)) {
            group->context->groups_offloaded += offloads && !group->is_offloaded;
            group->is_offloaded |= offloads;
            buffer_set_home(tenants[i].buffer, device->space);
            group->device = group->device ? group->device : device;
            housing->opened |= bit;
        }
    }
}

static void house_group(struct housing *housing, const struct household *household) {
    tenon_context *context = housing->planner->context;
    const tenon_group *group = household->group;
    const struct tenant *tenants = household->tenants;
    size_t count = household->count;
    uint64_t untried = ~housing->closed;
    for (const struct device *device;
         (device = next_device(context, group, household->costs, untried));) {
        untried &= ~(UINT64_C(1) << device->index);
        offer_group(housing, tenants, count, device);
    }
    for (size_t i = 0; i < count; i++) {
        if (!tenants[i].buffer->home) {
            buffer_set_home(tenants[i].buffer, &context->host);
        }
    }
    context_log(context, TENON_LOG_DEBUG, "group \"%s\" is on %s", group->name,
                group->device ? group->device->name : "the host");
}

static int by_group(const void *a, const void *b) {
    return compare_orders(((const struct tenant *)a)->buffer->config.group,
                          ((const struct tenant *)b)->buffer->config.group);
}

/* Cuts tenants that are sorted by group into households, and gives their number. */
static size_t gather_households(const struct tenant *tenants, size_t count,
                                struct household *households) {
    size_t made = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_group(&tenants[i - 1], &tenants[i]) != 0) {
            households[made++] = (struct household){.group = tenants[i].buffer->config.group,
                                                    .tenants = &tenants[i]};
        }
        households[made - 1].count++;
    }
    return made;
}

/* Buffers of pinned nodes fill the devices of their pin before any group is placed. */
static void honour_pins(const struct housing *housing, const struct tenant *tenants, size_t count) {
    const tenon_context *context = housing->planner->context;
    for (size_t i = 0; i < count; i++) {
        uint64_t devices = tenants[i].pinned;
        while (devices && !house(housing, tenants[i].buffer,
                                 context->devices[__builtin_ctzll(devices)]->space)) {
            devices &= devices - 1;
        }
    }
}

tenon_status give_groups_homes(struct planner *planner) {
    if (!any_homeless(planner, true)) {
        return TENON_OK;
    }
    struct tenant *tenants = ARENA_NEW(&planner->arena, struct tenant, planner->owner_count);
    struct household *households =
        ARENA_NEW(&planner->arena, struct household, planner->owner_count);
    if (!tenants || !households) {
        return OUT_OF_MEMORY(planner->error);
    }
    for (uint32_t i = 0; i < planner->owner_count; i++) {
        tenants[i] = (struct tenant){planner->owners[i].buffer, .capable = UINT64_MAX};
    }
    survey_nodes(planner, tenants);
    size_t count = 0;
    for (uint32_t i = 0; i < planner->owner_count; i++) {
        if (is_homeless(&planner->owners[i]) && tenants[i].buffer->config.group) {
            tenants[count++] = tenants[i];
        }
    }
    qsort(tenants, count, sizeof *tenants, by_group);
    size_t group_count = gather_households(tenants, count, households);
    for (size_t i = 0; i < group_count; i++) {
        households[i].costs = ARENA_NEW(&planner->arena, uint64_t, planner->context->device_count);
        if (!households[i].costs) {
            return OUT_OF_MEMORY(planner->error);
        }
    }
    estimate_households(planner, households, group_count);

    struct housing housing = {.planner = planner};
    reserve_scratch(&housing);
    honour_pins(&housing, tenants, count);
    for (size_t i = 0; i < group_count; i++) {
        house_group(&housing, &households[i]);
    }
    return TENON_OK;
}

tenon_status give_homes_at_first_use(struct planner *planner) {
    if (!any_homeless(planner, false)) {
        return TENON_OK;
    }
    struct housing housing = {.planner = planner};
    reserve_scratch(&housing);
    bool all_fit = true;
    for (uint32_t n = 0; n < planner->node_count; n++) {
        for (uint32_t i = 0; i <= planner->nodes[n].input_count; i++) {
            const struct owner *owner = owner_for(planner, node_operand(&planner->nodes[n], i));
            if (is_homeless(owner)) {
                all_fit &= house(&housing, owner->buffer, device_for(planner, n)->space);
            }
        }
    }
    return all_fit ? TENON_OK : PLACE_AGAIN;
}
