/* Planning: the stages in order, and what happens when a device goes back on its offer. */
#include "planner.h"

#include "pages.h"

static tenon_status find_owners(struct planner *planner) {
    uint32_t storage_count = planner->graph->storage_count;
    size_t slots = 2 * (size_t)storage_count + 1;
    struct owner **by_buffer = ARENA_NEW(&planner->arena, struct owner *, slots);
    planner->owner_of = ARENA_NEW(&planner->arena, struct owner *, storage_count);
    planner->owners = ARENA_NEW(&planner->arena, struct owner, storage_count);
    if (!by_buffer || !planner->owner_of || !planner->owners) {
        return OUT_OF_MEMORY(planner->error);
    }
    for (const struct storage *it = planner->graph->storages; it; it = it->next) {
        tenon_buffer *buffer = planner->bindings ? planner->bindings[it->index].buffer : it->buffer;
        struct owner **slot = &planner->owner_of[it->index];
        if (buffer) {
            size_t at = ((uintptr_t)buffer * UINT64_C(0x9e3779b97f4a7c15) >> 32) % slots;
            while (by_buffer[at] && by_buffer[at]->buffer != buffer) {
                at = (at + 1) % slots;
            }
            slot = &by_buffer[at];
        }
        if (!*slot) {
            *slot = &planner->owners[planner->owner_count];
            **slot = (struct owner){
                .life.bytes = it->bytes, .buffer = buffer, .index = planner->owner_count++};
        }
        planner->owner_of[it->index] = *slot;
    }
    return TENON_OK;
}

static void find_lifetimes(struct planner *planner) {
    struct lifetime **end = &planner->transients;
    for (uint32_t n = 0; n < planner->node_count; n++) {
        for (uint32_t i = 0; i <= planner->nodes[n].input_count; i++) {
            struct owner *owner = owner_for(planner, node_operand(&planner->nodes[n], i));
            if (!owner) {
                continue;
            }
            if (!owner->is_used && !owner->buffer) {
                *end = &owner->life;
                end = &owner->life.next;
            }
            owner->life.first = owner->is_used ? owner->life.first : n;
            owner->life.last = n;
            owner->is_used = true;
        }
    }
}

/* All that depends on neither homes nor placement, so that it needs no lock. */
static tenon_status survey_graph(struct planner *planner) {
    const tenon_graph *graph = planner->graph;
    TRY(tenon_graph_status(graph, planner->error));
    planner->node_count = graph->node_count;
    planner->nodes = ARENA_NEW(&planner->arena, tenon_node, graph->node_count);
    planner->chosen = ARENA_NEW(&planner->arena, uint8_t, graph->node_count);
    planner->offers = ARENA_NEW(&planner->arena, struct offer,
                                (size_t)graph->node_count * planner->context->device_count);
    if (!planner->nodes || !planner->chosen || !planner->offers) {
        return OUT_OF_MEMORY(planner->error);
    }
    uint32_t n = 0;
    for (const struct graph_node *it = graph->nodes; it; it = it->next, n++) {
        planner->nodes[n] = it->node;
        planner->nodes[n].name = node_name(it);
        collect_offers(planner->context, &planner->nodes[n], offers_for(planner, n));
    }
    TRY(find_owners(planner));
    find_lifetimes(planner);
    return TENON_OK;
}

/* Withdraws a device's offers for the nodes from `first` up to `end`. */
static tenon_status withdraw(struct planner *planner, const struct device *device, uint32_t first,
                             uint32_t end, const char *reason) {
    const char *kept = arena_string(&planner->arena, reason);
    if (!kept) {
        return OUT_OF_MEMORY(planner->error);
    }
    for (uint32_t n = first; n < end; n++) {
        offers_for(planner, n)[device->index] = (struct offer){.refusal = kept, .rank = RANK_NEVER};
    }
    return PLACE_AGAIN;
}

static tenon_status reserve_memory(struct planner *planner, const struct schedule *schedule,
                                   tenon_stream *stream) {
    const tenon_context *context = planner->context;
    for (uint32_t s = 0; s < context->space_count; s++) {
        tenon_error cause;
        tenon_status status =
            stream_reserve(stream, context->spaces[s], &schedule->needs[s], &cause);
        if (status == TENON_OK) {
            continue;
        }
        for (uint32_t n = 0; status == TENON_NO_MEMORY && s > 0 && n < planner->node_count; n++) {
            if (device_for(planner, n)->space->index == s) {
                context_log(context, TENON_LOG_WARNING, "planning elsewhere: %s", cause.message);
                return withdraw(planner, device_for(planner, n), 0, planner->node_count,
                                cause.message);
            }
        }
        return TENON_FAIL(planner->error, status, "%s", cause.message);
    }
    return stream_reserve_threads(stream, schedule->thread_workspace_stride * context->threads,
                                  planner->error);
}

/* Offers `count` steps, which are the nodes from `first_node` on, to their device. */
static tenon_status prepare_segment(struct planner *planner, struct schedule *schedule,
                                    struct step *const *steps, uint32_t count,
                                    uint32_t first_node) {
    const struct device *device = steps[0]->device;
    tenon_bid bid = TENON_INIT(tenon_bid);
    for (uint32_t i = 0; i < count; i++) {
        const tenon_bid *part = &steps[i]->bid;
        bid.nanoseconds = add_saturating(bid.nanoseconds, part->nanoseconds);
        bid.workspace_bytes = max_u64(bid.workspace_bytes, part->workspace_bytes);
        bid.thread_workspace_bytes =
            max_u64(bid.thread_workspace_bytes, part->thread_workspace_bytes);
    }
    if (device->segment.prepare) {
        tenon_segment *segment = ARENA_NEW(&schedule->arena, tenon_segment, 1);
        const tenon_node **nodes = ARENA_NEW(&schedule->arena, const tenon_node *, count);
        if (!segment || !nodes) {
            return OUT_OF_MEMORY(planner->error);
        }
        for (uint32_t i = 0; i < count; i++) {
            nodes[i] = &steps[i]->node;
        }
        *segment = (tenon_segment){sizeof *segment, count, nodes};
        tenon_error cause = {sizeof cause, "it refused the segment"};
        tenon_status status =
            device->segment.prepare(device->handle, segment, &bid, &steps[0]->prepared, &cause);
        if (status == TENON_UNSUPPORTED) {
            context_log(planner->context, TENON_LOG_INFO, "%s: %s", device->name, cause.message);
            return withdraw(planner, device, first_node, first_node + count, cause.message);
        }
        if (status != TENON_OK) {
            return TENON_FAIL(planner->error, status, "%s: %s", device->name, cause.message);
        }
        steps[0]->prepared_steps = count;
        steps[0]->prepared_nodes = nodes;
    }
    uint64_t *workspace = &schedule->needs[device->space->index].workspace_bytes;
    *workspace = max_u64(*workspace, bid.workspace_bytes);
    schedule->thread_workspace_stride = max_u64(
        schedule->thread_workspace_stride, round_up(bid.thread_workspace_bytes, HOST_ALIGNMENT));
    return TENON_OK;
}

/* Goes on after a refusal, so that many of them cost one more round and not one each. */
static tenon_status prepare_segments(struct planner *planner, struct schedule *schedule) {
    struct step *const *steps = schedule->steps;
    bool any_refused = false;
    uint32_t node = 0;
    for (uint32_t start = 0, end; start < schedule->step_count; start = end) {
        for (end = start + 1; end < schedule->step_count; end++) {
            if (steps[end]->device != steps[start]->device) {
                break;
            }
        }
        if (steps[start]->device) {
            tenon_status status =
                prepare_segment(planner, schedule, steps + start, end - start, node);
            if (status != TENON_OK && status != PLACE_AGAIN) {
                return status;
            }
            any_refused |= status == PLACE_AGAIN;
            node += end - start;
        }
    }
    return any_refused ? PLACE_AGAIN : TENON_OK;
}

static tenon_status try_planning(struct planner *planner, struct schedule *schedule,
                                 tenon_stream *stream) {
    TRY(give_groups_homes(planner));
    TRY(place_nodes(planner));
    TRY(give_homes_at_first_use(planner));
    TRY(make_steps(planner, schedule));
    TRY(analyse_steps(planner, schedule));
    TRY(reserve_memory(planner, schedule, stream));
    TRY(settle_buffers(planner, schedule));
    /* Segments are prepared with real addresses, and then say what workspace they need. */
    schedule_bind(schedule, stream, planner->bindings);
    TRY(prepare_segments(planner, schedule));
    return reserve_memory(planner, schedule, stream);
}

static bool all_are_settled(const struct planner *planner) {
    for (uint32_t i = 0; i < planner->owner_count; i++) {
        const struct owner *owner = &planner->owners[i];
        if (owner->is_used && owner->buffer && !owner->buffer->is_settled) {
            return false;
        }
    }
    return true;
}

/* Gives whether it took the settling lock too. */
static bool lock_for_planning(const struct planner *planner) {
    storage_lock(planner->context, planner->is_exclusive);
    bool settles = !all_are_settled(planner);
    if (settles) {
        pthread_mutex_lock(&planner->context->settling_lock);
    }
    return settles;
}

static void unlock_after_planning(const struct planner *planner, bool settles) {
    if (settles) {
        pthread_mutex_unlock(&planner->context->settling_lock);
    }
    storage_unlock(planner->context);
}

tenon_status schedule_create(struct schedule *schedule, tenon_stream *stream,
                             const tenon_graph *graph, const struct binding *bindings,
                             tenon_error *error) {
    tenon_error cause;
    struct planner planner = {.context = stream->context,
                              .graph = graph,
                              .stream = stream,
                              .bindings = bindings,
                              .error = &cause};
    *schedule = (struct schedule){0};
    tenon_status status = survey_graph(&planner);
    /* Each further round has one offer fewer, one more buffer at home, or the stronger lock. */
    for (bool again = status == TENON_OK; again;) {
        bool settles = lock_for_planning(&planner);
        status = try_planning(&planner, schedule, stream);
        unlock_after_planning(&planner, settles);
        if (status != TENON_OK) {
            schedule_destroy(schedule);
        }
        planner.is_exclusive |= status == NEEDS_EXCLUSIVE_LOCK;
        again = status == NEEDS_EXCLUSIVE_LOCK || status == PLACE_AGAIN;
    }
    arena_free(&planner.arena);
    return status ? TENON_FAIL(error, status, "%s", cause.message) : TENON_OK;
}

tenon_status tenon_graph_place(tenon_graph *graph, tenon_error *error) {
    struct planner planner = {.context = graph->context, .graph = graph, .error = error};
    tenon_status status = survey_graph(&planner);
    if (status == TENON_OK) {
        bool settles = lock_for_planning(&planner);
        status = give_groups_homes(&planner);
        unlock_after_planning(&planner, settles);
    }
    arena_free(&planner.arena);
    return status;
}
