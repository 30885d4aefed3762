#include "planner.h"

#include "homes.h"
#include "scratch.h"
#include "segments.h"
#include "steps.h"
#include "weights.h"

struct planner {
    struct survey survey;
    const tenon_graph *graph;
    tenon_stream *stream;
    const struct binding *bindings;
    struct choice *choices;
    struct locks locks;
    uint64_t may_stream, may_overlap; /* sets of devices */
    bool is_sketch;
    bool has_refusals;
    bool has_withdrawn; /* a device, for want of scratch memory, which a later graph may not lack */
};

/* All that depends on neither homes nor placement. */
static tenon_status take_stock(struct survey *survey, const tenon_graph *const *graphs,
                               uint32_t count, const struct binding *bindings) {
    TRY(survey_graphs(survey, graphs, count, bindings));
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        if (survey->owners[i].buffer && survey->owners[i].is_used) {
            TRY(buffer_check_whole(survey->owners[i].buffer, survey->error));
        }
    }
    storage_lock(survey->context, false); /* a claim may ask for a weight's identity */
    tenon_status status = find_claims(survey);
    storage_unlock(survey->context);
    survey_lifetimes(survey);
    return status;
}

/* A device that is short of scratch memory first streams less, and then does nothing. */
static tenon_status make_do(struct planner *planner, const struct schedule *schedule,
                            const struct space *space, const tenon_error *cause) {
    struct survey *survey = &planner->survey;
    if (schedule->needs[space->index].uploads) {
        planner->may_overlap &= ~space->devices;
        return PLACE_AGAIN;
    }
    if (schedule->streamed & planner->may_stream & space->devices) {
        planner->may_stream &= ~space->devices;
        return PLACE_AGAIN;
    }
    for (uint32_t n = 0; !space_is_host(space) && n < survey->node_count; n++) {
        const struct device *device = planner->choices[n].device;
        if (device->space == space) {
            context_log(survey->context, TENON_LOG_WARNING, "planning elsewhere: %s",
                        cause->message);
            planner->has_withdrawn = true;
            return withdraw_offers(survey, device, 0, survey->node_count, cause->message);
        }
    }
    return TENON_FAIL(survey->error, TENON_NO_MEMORY, "%s", cause->message);
}

static tenon_status reserve_memory(struct planner *planner, const struct schedule *schedule) {
    const tenon_context *context = planner->survey.context;
    for (uint32_t s = 0; s < context->space_count; s++) {
        struct space *space = context->spaces[s];
        tenon_error cause;
        tenon_status status = stream_reserve(planner->stream, space, &schedule->needs[s], &cause);
        if (status == TENON_NO_MEMORY && s > 0) {
            return make_do(planner, schedule, space, &cause);
        }
        if (status != TENON_OK) {
            return TENON_FAIL(planner->survey.error, status, "%s", cause.message);
        }
    }
    return stream_reserve_threads(planner->stream,
                                  schedule->thread_workspace_stride * context->threads,
                                  planner->survey.error);
}

static tenon_status try_planning(struct planner *planner, struct schedule *schedule) {
    struct survey *survey = &planner->survey;
    if (planner->has_refusals) {
        leave_refusers(survey);
    }
    TRY(planner->has_withdrawn ? TENON_OK : recall_caches(survey, planner->locks));
    survey->round++;
    struct room room;
    TRY(room_measure(&room, survey, planner->stream));
    TRY(give_groups_homes(survey, &room));
    TRY(place_nodes(survey, &room, planner->may_stream, planner->choices));
    TRY(give_homes_at_first_use(survey, &room, planner->choices));
    TRY(give_copies(survey, &room, planner->choices, planner->locks.may_settle));
    TRY(make_steps(survey, planner->graph, planner->choices, schedule));
    TRY(lay_out_scratch(survey->context, schedule, planner->may_overlap, survey->error));
    TRY(reserve_memory(planner, schedule));
    schedule->is_sketch = planner->is_sketch;
    if (planner->is_sketch) {
        return TENON_OK;
    }
    TRY(settle_buffers(survey, schedule, planner->locks));
    /* Segments are prepared with real addresses, and then say what workspace they need. */
    schedule_bind(schedule, planner->stream, planner->bindings);
    tenon_status status = prepare_segments(survey, schedule);
    if (status == PLACE_AGAIN) {
        planner->has_refusals = true;
    }
    return status ? status : reserve_memory(planner, schedule);
}

static bool any_unsettled(const struct survey *survey) {
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        const struct owner *owner = &survey->owners[i];
        if (owner->is_used && owner->buffer && !owner->buffer->is_settled) {
            return true;
        }
    }
    return false;
}

static void lock(const struct survey *survey, struct locks *locks) {
    storage_lock(survey->context, locks->is_exclusive);
    locks->may_settle |= any_unsettled(survey);
    if (locks->may_settle) {
        pthread_mutex_lock(&survey->context->settling_lock);
    }
}

static void unlock(const struct survey *survey, struct locks locks) {
    if (locks.may_settle) {
        pthread_mutex_unlock(&survey->context->settling_lock);
    }
    storage_unlock(survey->context);
}

/* Each further round has one offer or one way of streaming fewer, one more buffer at home, or a
 * stronger lock. */
static tenon_status plan_in_rounds(struct planner *planner, struct schedule *schedule) {
    for (;;) {
        lock(&planner->survey, &planner->locks);
        tenon_status status = try_planning(planner, schedule);
        unlock(&planner->survey, planner->locks);
        if (status != TENON_OK) {
            schedule_destroy(schedule);
        }
        if (status != NEEDS_EXCLUSIVE_LOCK && status != NEEDS_SETTLING_LOCK &&
            status != PLACE_AGAIN) {
            return status;
        }
        planner->locks.is_exclusive |= status == NEEDS_EXCLUSIVE_LOCK || planner->has_refusals;
        planner->locks.may_settle |= status == NEEDS_SETTLING_LOCK || planner->has_refusals;
    }
}

/* A link whose speed is not stated may be slow. */
static uint64_t linked_devices(const tenon_context *context) {
    uint64_t devices = 0;
    for (uint32_t s = 1; s < context->space_count; s++) {
        devices |= context->spaces[s]->link_bytes_per_second ? context->spaces[s]->devices : 0;
    }
    return devices;
}

tenon_status plan_schedule(struct schedule *schedule, tenon_stream *stream,
                           const tenon_graph *graph, const struct binding *bindings, bool is_sketch,
                           tenon_error *error) {
    tenon_error cause;
    struct planner planner = {.survey = {.context = stream->context, .error = &cause},
                              .graph = graph,
                              .stream = stream,
                              .bindings = bindings,
                              .may_stream = linked_devices(stream->context),
                              .may_overlap = UINT64_MAX,
                              .is_sketch = is_sketch};
    *schedule = (struct schedule){0};
    planner.choices = ARENA_NEW(&planner.survey.arena, struct choice, graph->node_count);
    tenon_status status =
        planner.choices ? take_stock(&planner.survey, &graph, 1, bindings) : OUT_OF_MEMORY(&cause);
    status = status ? status : plan_in_rounds(&planner, schedule);
    arena_free(&planner.survey.arena);
    return status ? TENON_FAIL(error, status, "%s", cause.message) : TENON_OK;
}

tenon_status tenon_graph_place_together(tenon_graph *const *graphs, uint32_t count,
                                        tenon_error *error) {
    for (uint32_t i = 1; i < count; i++) {
        if (graphs[i]->context != graphs[0]->context) {
            return TENON_FAIL(error, TENON_INVALID, "the graphs are of two contexts");
        }
    }
    if (count == 0) {
        return TENON_OK;
    }
    struct survey survey = {.context = graphs[0]->context, .error = error};
    tenon_status status = take_stock(&survey, (const tenon_graph *const *)graphs, count, NULL);
    if (status == TENON_OK) {
        struct locks locks = {0};
        struct room room;
        lock(&survey, &locks);
        status = room_measure(&room, &survey, NULL);
        status = status ? status : give_groups_homes(&survey, &room);
        unlock(&survey, locks);
    }
    arena_free(&survey.arena);
    return status;
}

tenon_status tenon_graph_place(tenon_graph *graph, tenon_error *error) {
    return tenon_graph_place_together(&graph, 1, error);
}
