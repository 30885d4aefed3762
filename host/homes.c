#include "homes.h"

#include "pipeline.h"

struct housing {
    const struct survey *survey;
    struct room room;
    uint64_t opened, closed; /* devices that took a group; and then turned one away */
};

static bool any_homeless(const struct survey *survey, bool grouped_only) {
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        const struct owner *owner = &survey->owners[i];
        if (is_homeless(owner) && (!grouped_only || owner->buffer->config.group)) {
            return true;
        }
    }
    return false;
}

/* In the device's own format, if its reader wants that. */
static uint64_t bytes_on(const struct device *device, const tenon_buffer *buffer,
                         const tenon_node *reader) {
    for (uint32_t i = 0; reader && device->packing.unit_bytes && i < reader->input_count; i++) {
        if (buffer_of(reader->inputs[i]) == buffer &&
            buffer_packing_use(buffer, device, reader, i) == TENON_PACKING_WANTED) {
            return buffer_packed_bytes(buffer, device, reader->inputs[i]);
        }
    }
    return buffer->config.bytes;
}

/* Gives the buffer a home on the device if it fits there, and otherwise on the host. */
static bool house(const struct room *room, tenon_buffer *buffer, const struct device *device,
                  const tenon_node *reader) {
    uint64_t bytes = bytes_on(device, buffer, reader);
    bool fits = bytes <= device->space->largest_buffer && room_holds(room, device->space, bytes);
    buffer_set_home(buffer, fits ? device->space : &buffer->context->host,
                    fits && !space_is_host(device->space) ? bytes : 0);
    buffer->barred |= fits ? 0 : device_bit(device);
    return fits;
}

/* The best of `untried`: the group's own device or partner, then by rank, then by cost. */
static const struct device *next_device(const tenon_context *context,
                                        const struct household *household, uint64_t untried) {
    const struct device *best =
        household->group->device ? household->group->device : household->partner;
    if (best && untried & device_bit(best)) {
        return best;
    }
    best = NULL;
    for (uint32_t d = 0; d < context->device_count; d++) {
        const struct device *device = context->devices[d];
        if (untried & device_bit(device) && device->rank != RANK_NEVER &&
            (!best || device->rank < best->rank ||
             (device->rank == best->rank && household->costs[d] < household->costs[best->index]))) {
            best = device;
        }
    }
    return best;
}

/* The bytes that it would take there, or UINT64_MAX if it may not live there. */
static uint64_t rent(const struct tenant *tenant, const struct device *device) {
    if (tenant->buffer->home || !(tenant->capable & device_bit(device))) {
        return UINT64_MAX;
    }
    uint64_t bytes = bytes_on(device, tenant->buffer, tenant->reader);
    return bytes <= device->space->largest_buffer ? bytes : UINT64_MAX;
}

static uint64_t total_rent(const struct household *household, const struct device *device) {
    uint64_t total = 0;
    for (size_t i = 0; i < household->count; i++) {
        uint64_t bytes = rent(&household->tenants[i], device);
        total = add_saturating(total, bytes == UINT64_MAX ? 0 : bytes);
    }
    return total;
}

/* The device takes all the group's buffers that it can work on, or returns false. */
static bool offer_group(struct housing *housing, const struct household *household,
                        const struct device *device) {
    tenon_group *group = household->group;
    if (!group_may_offload(group, device->space)) {
        return false;
    }
    if (!room_holds(&housing->room, device->space, total_rent(household, device))) {
        housing->closed |=
            housing->opened & device_bit(device); /* so that it has one run of groups */
        return false;
    }
    for (size_t i = 0; i < household->count; i++) {
        uint64_t bytes = rent(&household->tenants[i], device);
        if (bytes != UINT64_MAX) {
            group_count_offload(group, device->space);
            buffer_set_home(household->tenants[i].buffer, device->space,
                            space_is_host(device->space) ? 0 : bytes);
            group->device = group->device ? group->device : device;
            housing->opened |= device_bit(device);
        }
    }
    return true;
}

static void house_group(struct housing *housing, const struct household *household) {
    tenon_context *context = housing->survey->context;
    const tenon_group *group = household->group;
    uint64_t untried = ~housing->closed, full = housing->closed;
    for (const struct device *device; (device = next_device(context, household, untried));) {
        untried &= ~device_bit(device);
        full |= offer_group(housing, household, device) ? 0 : device_bit(device);
    }
    for (size_t i = 0; i < household->count; i++) {
        tenon_buffer *buffer = household->tenants[i].buffer;
        buffer->barred |= full;
        if (!buffer->home) {
            buffer_set_home(buffer, &context->host, 0);
        }
    }
    context_log(context, TENON_LOG_DEBUG, "group \"%s\" is on %s", group->name,
                group->device ? group->device->name : "the host");
}

/* Buffers of pinned nodes fill the devices of their pin before any group is placed. */
static void honour_pins(const struct housing *housing, const struct household *household) {
    for (size_t i = 0; i < household->count; i++) {
        const struct tenant *tenant = &household->tenants[i];
        uint64_t devices = tenant->pinned;
        while (devices && !house(&housing->room, tenant->buffer,
                                 housing->survey->context->devices[__builtin_ctzll(devices)],
                                 tenant->reader)) {
            devices &= devices - 1;
        }
    }
}

/* A table that is looked up before the first group, as embeddings are, goes to the first card of a
 * pipeline. On the last it would make each run wait for the one before. */
static void house_preamble(const struct housing *housing, const struct households *all) {
    const struct device *head = all->each[0].partner;
    uint32_t start = UINT32_MAX;
    for (size_t i = 0; i < all->each[0].count; i++) {
        start = (uint32_t)min_u64(start, all->each[0].tenants[i].first_node);
    }
    for (const struct household *it = all->each; head && it < all->each + all->count; it++) {
        for (const struct tenant *tenant = it->tenants; tenant < it->tenants + it->count;
             tenant++) {
            if (tenant->first_node < start && tenant->reader &&
                tenant->reader->op == TENON_OP_GET_ROWS &&
                it->group->context->group_limit >= all->count &&
                room_holds(&housing->room, head->space, rent(tenant, head))) {
                house(&housing->room, tenant->buffer, head, tenant->reader);
            }
        }
    }
}

/* The most weights that one node or claim would gain by streaming to the device from the host. */
static uint64_t largest_stream(const struct survey *survey, const struct device *device) {
    uint64_t largest = 0, run = 0;
    for (uint32_t n = 0; n < survey->node_count && device->space->link_bytes_per_second; n++) {
        const struct surveyed_node *it = survey->nodes[n];
        const struct offer *offer = &it->offers[device->index];
        uint64_t on_host = best_devices(
            it->offers,
            able_devices(survey->context, it->offers, false) & survey->context->host.devices, 0);
        uint64_t bytes = 0;
        for (uint32_t i = 0; i < it->node.input_count; i++) {
            const tenon_operand *x = it->node.inputs[i];
            bytes += x && x->flags & TENON_OPERAND_CONSTANT ? tenon_span(x) : 0;
        }
        bool gains =
            on_host && offer_rank(offer) != RANK_NEVER &&
            node_cost(survey, it, device->index) +
                    (double)space_copy_nanoseconds(device->space, &survey->context->host, bytes) <
                (double)it->offers[__builtin_ctzll(on_host)].bid.nanoseconds;
        run = add_saturating(offer->claim && offer->claim->first < n ? run : 0, gains ? bytes : 0);
        largest = max_u64(largest, run);
    }
    return largest;
}

/* A device that cannot hold the whole model keeps room to stream the rest through, unless that
 * would take more than an eighth of it. */
static void leave_room_to_stream(struct housing *housing, const struct households *all,
                                 const struct device *best) {
    const tenon_context *context = housing->survey->context;
    uint64_t bytes = 0, room = 0;
    for (size_t i = 0; i < all->count; i++) {
        bytes = add_saturating(bytes, total_rent(&all->each[i], best));
    }
    for (uint32_t s = 1; s < context->space_count; s++) {
        uint64_t own = budget_room(&context->spaces[s]->budget);
        bool is_alike = context->spaces[s]->family == best->space->family;
        room = add_saturating(room, is_alike ? own - min_u64(own, housing->room.reserved[s]) : 0);
    }
    if (bytes > room && !space_is_host(best->space)) {
        uint64_t stream = largest_stream(housing->survey, best);
        uint64_t most = best->space->budget.limit / 8;
        housing->room.reserved[best->space->index] += stream > most ? 0
                                                      : best->events.create && 2 * stream <= most
                                                          ? 2 * stream
                                                          : stream;
    }
}

tenon_status give_groups_homes(struct survey *survey, const struct room *room) {
    if (!any_homeless(survey, true)) {
        return TENON_OK;
    }
    struct households all;
    TRY(find_households(survey, &all));
    struct housing housing = {survey, .room = *room};
    for (size_t i = 0; i < all.count; i++) {
        honour_pins(&housing, &all.each[i]);
    }
    const struct device *best = next_device(survey->context, all.each, UINT64_MAX);
    if (best) {
        share_among_partners(survey, &all, best);
        leave_room_to_stream(&housing, &all, best);
        house_preamble(&housing, &all);
    }
    for (size_t i = 0; i < all.count; i++) {
        house_group(&housing, &all.each[i]);
    }
    return TENON_OK;
}

/* An input that several cards read stays on the host, so that none waits for another to get it. */
static tenon_status keep_shared_inputs(struct survey *survey, const struct choice *choices) {
    tenon_context *context = survey->context;
    uint64_t *cards = ARENA_NEW(&survey->arena, uint64_t, survey->owner_count);
    if (!cards) {
        return OUT_OF_MEMORY(survey->error);
    }
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const tenon_node *node = &survey->nodes[n]->node;
        for (uint32_t i = 0; i < node->input_count; i++) {
            const struct owner *owner = owner_of(node->inputs[i]);
            if (is_homeless(owner) && !owner->writers && !buffer_is_constant(owner->buffer)) {
                cards[owner->index] |= device_bit(choices[n].device) & ~context->host.devices;
                if (__builtin_popcountll(cards[owner->index]) > 1) {
                    buffer_set_home(owner->buffer, &context->host, 0);
                }
            }
        }
    }
    return TENON_OK;
}

tenon_status give_homes_at_first_use(struct survey *survey, const struct room *room,
                                     const struct choice *choices) {
    if (!any_homeless(survey, false)) {
        return TENON_OK;
    }
    TRY(keep_shared_inputs(survey, choices));
    bool all_fit = true;
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const tenon_node *node = &survey->nodes[n]->node;
        for (uint32_t i = 0; i <= node->input_count; i++) {
            const struct owner *owner = owner_of(node_operand(node, i));
            if (is_homeless(owner)) {
                all_fit &= house(room, owner->buffer, choices[n].device, node);
            }
        }
    }
    return all_fit ? TENON_OK : PLACE_AGAIN;
}

tenon_status give_copies(struct survey *survey, const struct room *room,
                         const struct choice *choices, bool may_settle) {
    bool any_given = false, any_denied = false;
    for (uint32_t n = 0; n < survey->node_count && survey->context->space_count > 1; n++) {
        const tenon_node *node = &survey->nodes[n]->node;
        const struct device *device = choices[n].device;
        for (uint32_t i = 0; i < node->input_count && choices[n].uses_copies; i++) {
            tenon_buffer *buffer = buffer_of(node->inputs[i]);
            if (!buffer || !buffer_is_constant(buffer) || buffer->home == device->space ||
                buffer_copy_in(buffer, device->space)) {
                continue;
            }
            if (!may_copy(room, buffer, device)) {
                any_denied = true;
            } else if (!may_settle) {
                return NEEDS_SETTLING_LOCK;
            } else {
                uint64_t bytes =
                    bytes_on(device, buffer, node); /* if that is too much, it stays plain */
                bytes = room_holds(room, device->space, bytes) ? bytes : buffer->config.bytes;
                TRY(buffer_add_copy(buffer, device->space, bytes, survey->error));
                group_count_offload(buffer->config.group, device->space);
                owner_of(node->inputs[i])->new_copies |= device_bit(device);
                any_given = true;
            }
        }
    }
    return any_given && any_denied ? PLACE_AGAIN : TENON_OK;
}
