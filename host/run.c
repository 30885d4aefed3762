/* Submitting a plan's steps to their devices. */
#include "op_rules.h"
#include "overlap.h"
#include "pool.h"
#include "stopwatch.h"

static struct location locate(const tenon_stream *stream, const tenon_operand *x) {
    const struct space *space = place_of(x)->region->space;
    return (struct location){space, x->memory, x->offset, stream->spaces[space->index].queue};
}

/* A weight that the CPU has packed, and whose plain bytes are nowhere, is unpacked on its way. */
static tenon_status send_operand(const tenon_stream *stream, struct location to,
                                 const tenon_operand *x, tenon_error *error) {
    const struct region *region = place_of(x)->region;
    void *bounce = stream->spaces[0].workspace.memory;
    uint64_t bytes = tenon_span(x);
    if (!place_of(x)->traced.weight || !region->buffer || region->is_original ||
        !region->buffer->packer) {
        return space_copy(to, locate(stream, x), bytes, bounce, error);
    }
    for (uint64_t done = 0, piece; done < bytes; done += piece, to.offset += piece) {
        piece = min_u64(bytes - done, BOUNCE_BYTES);
        TRY(buffer_read_plain(region->buffer, x->offset + done, bounce, piece, error));
        TRY(space_copy(to, host_location(bounce), piece, NULL, error));
    }
    return TENON_OK;
}

static tenon_status run_transfer(const tenon_stream *stream, const struct step *step,
                                 tenon_error *error) {
    struct location to = locate(stream, step->node.output);
    const tenon_operand *x = step->node.inputs[0];
    if (step->route == ROUTE_UPLOAD) {
        if (step->starts_wave) {
            TRY(start_wave(stream, to.space, step->is_first, error));
        }
        struct location aside = to;
        aside.queue = stream->spaces[to.space->index].upload_queue;
        TRY(send_operand(stream, aside, x, error));
        return order_queues(stream, aside, EVENT_READY, to, error);
    }
    if (step->route == ROUTE_PEER) {
        tenon_status status =
            hand_over(stream, to, locate(stream, x), tenon_span(x), step->is_first, error);
        if (status != TENON_UNSUPPORTED) {
            return status;
        }
    }
    return send_operand(stream, to, x, error);
}

static tenon_status launch_step(const tenon_stream *stream, const struct step *step,
                                tenon_launch *launch, tenon_error *error) {
    const struct device *device = step->device;
    launch->queue = stream->spaces[device->space->index].queue;
    launch->workspace = stream->spaces[device->space->index].workspace.memory;
    bool uses_pool = space_is_host(device->space);
    pool_count_runners(stream->context->pool, uses_pool);
    tenon_status status =
        step->prepared_steps
            ? device->segment.run(device->handle, step->prepared, launch, error)
            : device->plugin->table.run(device->handle, &step->node, launch, error);
    pool_count_runners(stream->context->pool, -uses_pool);
    if (status != TENON_OK && step->prepared_steps) {
        tenon_error_format(error, "%s: %s", device->name, error->message);
    } else if (status != TENON_OK) {
        tenon_error_format(error, "%s: %s \"%s\": %s", device->name, node_op_name(&step->node),
                           step->node.name, error->message);
    }
    return status;
}

void run_steps(const tenon_plan *plan, const tenon_run_config *config) {
    tenon_stream *stream = plan->stream;
    const struct schedule *schedule = &plan->schedule;
    struct stopwatch watch = {.stream = stream, .config = config};
    tenon_launch launch = {.size = sizeof launch,
                           .threads = config->threads,
                           .valid_length = config->valid_length,
                           .thread_workspace = stream->thread_workspace.memory,
                           .thread_workspace_stride = schedule->thread_workspace_stride,
                           .storage_version = plan->storage_version,
                           .abort_user = config->abort_user,
                           .submitted = config->timed ? stopwatch_lap : NULL,
                           .submitted_user = &watch};
    tenon_error error = {sizeof error, "it failed"};
    for (uint32_t i = 0; i < schedule->step_count && stream->status == TENON_OK;) {
        const struct step *step = schedule->steps[i];
        if (config->timed) {
            stopwatch_start(&watch, step);
        }
        tenon_status status;
        if (config->should_abort && config->should_abort(config->abort_user)) {
            status = TENON_CANCELLED;
        } else if (step->device) {
            /* To poll, a card holds the host back, and then no other card would have work. */
            bool polls = !schedule->is_pipeline || space_is_host(step->device->space);
            launch.should_abort = polls ? config->should_abort : NULL;
            status = launch_step(stream, step, &launch, &error);
        } else {
            status = run_transfer(stream, step, &error);
        }
        if (status == TENON_CANCELLED) {
            tenon_error_format(&error, "the run was cancelled");
        }
        stream_record(stream, status, &error);
        if (config->timed) {
            stopwatch_stop(&watch);
        }
        i += (uint32_t)max_u64(step->prepared_steps, 1);
    }
}
