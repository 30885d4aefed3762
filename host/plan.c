#include "plan.h"

#include "planner.h"

#include <inttypes.h>
#include <stdlib.h>

static void want_graph_bindings(tenon_plan *plan) {
    for (const struct storage *it = plan->graph->storages; it; it = it->next) {
        plan->wanted[it->index] = (struct binding){it->buffer, it->offset};
    }
}

static void adopt_wanted(tenon_plan *plan) {
    for (uint32_t i = 0; i < plan->graph->storage_count; i++) {
        tenon_buffer *old = plan->bindings[i].buffer;
        plan->bindings[i] = plan->wanted[i];
        if (plan->wanted[i].buffer != old) {
            buffer_retain(plan->wanted[i].buffer);
            tenon_buffer_destroy(old);
        }
    }
    plan->stream_version = plan->stream->version;
    plan->storage_version++;
}

static void drop_schedule(tenon_plan *plan) {
    if (plan->schedule.step_count) {
        stream_drain(plan->stream);
    }
    schedule_destroy(&plan->schedule);
}

/* On failure the plan is as it was. */
static tenon_status plan_for_wanted(tenon_plan *plan, bool is_sketch, tenon_error *error) {
    struct schedule schedule;
    TRY(plan_schedule(&schedule, plan->stream, plan->graph, plan->wanted, is_sketch, error));
    drop_schedule(plan);
    plan->schedule = schedule;
    adopt_wanted(plan);
    return TENON_OK;
}

tenon_status tenon_plan_create(tenon_stream *stream, tenon_graph *graph, tenon_plan **plan,
                               tenon_error *error) {
    if (graph->context != stream->context) {
        return TENON_FAIL(error, TENON_INVALID, "the graph and the stream are of two contexts");
    }
    tenon_plan *created =
        calloc(1, sizeof *created + 2 * sizeof(struct binding) * graph->storage_count);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    graph->frozen = true;
    graph->references++;
    created->stream = stream;
    created->graph = graph;
    link_insert(&stream->plans, &created->link);
    created->wanted = created->bindings + graph->storage_count;
    want_graph_bindings(created);
    tenon_status status = plan_for_wanted(created, stream->context->is_lazy, error);
    if (status != TENON_OK) {
        tenon_plan_destroy(created);
        return status;
    }
    *plan = created;
    return TENON_OK;
}

void tenon_plan_destroy(tenon_plan *plan) {
    if (plan) {
        drop_schedule(plan);
        for (uint32_t i = 0; i < plan->graph->storage_count; i++) {
            tenon_buffer_destroy(plan->bindings[i].buffer);
        }
        tenon_graph_destroy(plan->graph);
        link_remove(&plan->link);
        free(plan);
    }
}

static tenon_status want_binding(tenon_plan *plan, const tenon_binding *given, tenon_error *error) {
    tenon_binding binding;
    tenon_read_sized(&binding, sizeof binding, given);
    const tenon_tensor *x = binding.tensor;
    if (!x || x->graph != plan->graph || !x->storage->buffer || x->storage->root != x) {
        return TENON_FAIL(error, TENON_INVALID,
                          "a bound tensor was not made by tenon_graph_tensor in this graph");
    }
    const struct storage *storage = x->storage;
    const char *fault;
    if (!binding.buffer || binding.buffer->context != plan->graph->context) {
        fault = "the buffer is null, or another context's";
    } else if (storage->written && buffer_is_constant(binding.buffer)) {
        fault = "it is written, and the buffer is constant";
    } else {
        fault =
            buffer_check_tensor(binding.buffer, binding.offset, storage->bytes, storage->alignment);
    }
    if (fault) {
        return TENON_FAIL(error, TENON_INVALID, "cannot bind \"%s\": %s", tensor_name(x), fault);
    }
    plan->wanted[storage->index] = (struct binding){binding.buffer, binding.offset};
    return TENON_OK;
}

static bool overlaps_another(const tenon_graph *graph, const struct binding *bindings,
                             const struct storage *storage) {
    const struct binding *own = &bindings[storage->index];
    for (const struct storage *other = graph->storages; other; other = other->next) {
        const struct binding *theirs = &bindings[other->index];
        if (other != storage && theirs->buffer == own->buffer &&
            ranges_meet(own->offset, storage->bytes, theirs->offset, other->bytes)) {
            return true;
        }
    }
    return false;
}

enum fit { FITS, FITS_IF_REBOUND, NEEDS_PLANNING };

static enum fit storage_fit(const tenon_plan *plan, const struct storage *storage) {
    const struct anchor *anchor = &plan->schedule.anchors[storage->index];
    const struct binding *old = &plan->bindings[storage->index];
    const struct binding *wanted = &plan->wanted[storage->index];
    if (!anchor->space) {
        return FITS;
    }
    if (old->buffer == wanted->buffer && old->offset == wanted->offset) {
        return old->buffer->version == anchor->version ? FITS : NEEDS_PLANNING;
    }
    bool is_alike = wanted->buffer->home == anchor->space &&
                    wanted->buffer->space == anchor->space && !buffer_is_constant(old->buffer) &&
                    !buffer_is_constant(wanted->buffer) &&
                    !overlaps_another(plan->graph, plan->bindings, storage) &&
                    !overlaps_another(plan->graph, plan->wanted, storage);
    return is_alike ? FITS_IF_REBOUND : NEEDS_PLANNING;
}

/* How the schedule suits the wanted bindings and the buffers as they are now. */
static enum fit schedule_fit(const tenon_plan *plan) {
    enum fit fit = plan->stream_version == plan->stream->version ? FITS : FITS_IF_REBOUND;
    fit = plan->schedule.is_sketch ? NEEDS_PLANNING : fit;
    for (const struct storage *it = plan->graph->storages; it && fit != NEEDS_PLANNING;
         it = it->next) {
        enum fit own = it->buffer ? storage_fit(plan, it) : FITS;
        fit = own > fit ? own : fit;
    }
    return fit;
}

static tenon_status bind_and_run(tenon_plan *plan, const tenon_run_config *config, enum fit fit,
                                 tenon_error *error) {
    tenon_stream *stream = plan->stream;
    struct schedule *schedule = &plan->schedule;
    if (config->valid_length < 0 || config->valid_length > schedule->longest_valid_length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "the valid length %" PRId64
                          " is negative, or more than attention's cells",
                          config->valid_length);
    }
    /* These do nothing unless the thread count rose, or another plan's reserving failed. */
    for (uint32_t s = 0; s < stream->context->space_count; s++) {
        TRY(stream_reserve(stream, stream->context->spaces[s], &schedule->needs[s], error));
    }
    TRY(stream_reserve_threads(stream, schedule->thread_workspace_stride * config->threads, error));
    if (fit == FITS_IF_REBOUND || plan->stream_version != stream->version) {
        adopt_wanted(plan);
        schedule_bind(schedule, stream, plan->bindings);
    }
    run_steps(plan, config);
    return TENON_OK;
}

tenon_status tenon_plan_run(tenon_plan *plan, const tenon_run_config *config, tenon_error *error) {
    tenon_context *context = plan->stream->context;
    TRY(tenon_check_sized(config, "tenon_run_config", error));
    tenon_run_config full;
    tenon_read_sized(&full, sizeof full, config);
    full.threads = full.threads ? (uint32_t)min_u64(full.threads, context->cpus) : context->threads;
    want_graph_bindings(plan);
    for (uint32_t i = 0; i < full.binding_count; i++) {
        TRY(want_binding(plan, full.bindings[i], error));
    }
    for (;;) {
        storage_lock(context, false);
        enum fit fit = schedule_fit(plan);
        if (fit != NEEDS_PLANNING) {
            tenon_status status = bind_and_run(plan, &full, fit, error);
            storage_unlock(context);
            return status;
        }
        storage_unlock(context);
        TRY(plan_for_wanted(plan, false, error));
    }
}

uint32_t tenon_plan_step_count(const tenon_plan *plan) {
    return plan->schedule.step_count;
}

tenon_status tenon_plan_step(const tenon_plan *plan, uint32_t index, tenon_step_report *report) {
    if (index >= plan->schedule.step_count) {
        return TENON_OUT_OF_RANGE;
    }
    const struct step *step = plan->schedule.steps[index];
    TRY(tenon_check_sized(report, "tenon_step_report", NULL));
    tenon_step_report full = {.size = sizeof full,
                              .kind = step->device ? TENON_STEP_NODE : TENON_STEP_TRANSFER,
                              .name = step->node.name,
                              .nanoseconds = step->bid.nanoseconds};
    memcpy(full.producers, step->producers, sizeof full.producers);
    if (step->device) {
        full.node = &step->node;
        full.device = step->device->index;
        full.segment = step->segment;
        full.first_nanoseconds = step->bid.first_nanoseconds;
        full.node_index = step->node_index;
        full.claim_length = step->claim_length;
    } else {
        full.from = place_of(step->node.inputs[0])->region->space->name;
        full.to = place_of(step->node.output)->region->space->name;
        full.bytes = tenon_span(step->node.output);
    }
    tenon_write_sized(report, &full);
    return TENON_OK;
}
