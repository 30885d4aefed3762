/* Submitting a plan's steps to their devices. */
#include "op_rules.h"
#include "overlap.h"
#include "pool.h"
#include "stopwatch.h"

static struct location locate(const tenon_stream *stream, const tenon_operand *x) {
    const struct space *space = place_of(x)->region->space;
    return (struct location){space, x->memory, x->offset, stream->spaces[space->index].queue};
}

static tenon_status run_transfer(const tenon_stream *stream, const struct step *step,
                                 tenon_error *error) {
    struct location to = locate(stream, step->node.output);
    struct location from = locate(stream, step->node.inputs[0]);
    uint64_t bytes = tenon_span(step->node.output);
    if (step->route == ROUTE_UPLOAD) {
        if (step->starts_wave) {
            TRY(start_wave(stream, to.space, step->is_first, error));
        }
        return upload(stream, to, from, bytes, error);
    }
    if (step->route == ROUTE_PEER) {
        tenon_status status = hand_over(stream, to, from, bytes, step->is_first, error);
        if (status != TENON_UNSUPPORTED) {
            return status;
        }
    }
    return space_copy(to, from, bytes, stream->spaces[0].workspace.memory, error);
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
