#include "stream.h"

#include "pages.h"

#include <inttypes.h>
#include <stdlib.h>

tenon_status tenon_stream_create(tenon_context *context, tenon_stream **stream,
                                 tenon_error *error) {
    tenon_stream *created =
        calloc(1, sizeof *created + context->space_count * sizeof created->spaces[0]);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    created->context = context;
    context_enrol(context, &context->streams, &created->link);
    *stream = created;
    return TENON_OK;
}

static void release(struct reserve *reserve, struct space *space) {
    space_release(space, reserve->memory, reserve->bytes);
    space_refund(space, reserve->bytes);
    *reserve = (struct reserve){0};
}

void stream_leave(tenon_stream *stream, struct space *space) {
    struct stream_space *held = &stream->spaces[space->index];
    release(&held->scratch, space);
    release(&held->workspace, space);
    void *queues[] = {held->queue, held->upload_queue};
    for (size_t i = 0; i < EVENT_COUNT && !space_is_orphaned(space); i++) {
        if (held->events[i]) {
            space->events->destroy(space->handle, held->events[i]);
        }
    }
    for (size_t i = 0; i < COUNT(queues) && !space_is_orphaned(space); i++) {
        if (queues[i]) {
            space->table->destroy_queue(space->handle, queues[i]);
        }
    }
    *held = (struct stream_space){0};
    stream->version++;
}

void tenon_stream_destroy(tenon_stream *stream) {
    if (!stream) {
        return;
    }
    stream_drain(stream);
    for (uint32_t i = 0; i < stream->context->space_count; i++) {
        stream_leave(stream, stream->context->spaces[i]);
    }
    release(&stream->thread_workspace, &stream->context->host);
    context_discharge(stream->context, &stream->link);
    free(stream);
}

static tenon_status grow(tenon_stream *stream, struct reserve *reserve, struct space *space,
                         uint64_t bytes, tenon_error *error) {
    if (bytes <= reserve->bytes) {
        return TENON_OK;
    }
    if (!space_is_host(space) &&
        (bytes - reserve->bytes > budget_room(&space->budget) || bytes > space->largest_buffer)) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "%s has no room for %" PRIu64 " bytes of scratch",
                          space->name, bytes);
    }
    release(reserve, space);
    stream->version++;
    TRY(space_allocate(space, bytes, &reserve->memory, error));
    reserve->bytes = bytes;
    space_charge(space, bytes);
    return TENON_OK;
}

/* Makes a queue or an event, unless it is there. */
static tenon_status provide(const struct space *space,
                            tenon_status (*create)(void *, void **, tenon_error *),
                            const char *what, void **held, tenon_error *error) {
    if (*held) {
        return TENON_OK;
    }
    tenon_error cause = TENON_INIT(tenon_error);
    void *made = NULL;
    tenon_status status = create(space->handle, &made, &cause);
    if (status != TENON_OK) {
        return TENON_FAIL(error, status, "%s: %s", space->name, cause.message);
    }
    *held = made;
    return made
               ? TENON_OK
               : TENON_FAIL(error, TENON_DEVICE_FAILED, "%s: it gave a null %s", space->name, what);
}

tenon_status stream_reserve(tenon_stream *stream, struct space *space,
                            const struct space_needs *needs, tenon_error *error) {
    struct stream_space *held = &stream->spaces[space->index];
    if (needs->used) {
        TRY(space_check_usable(space, error));
    }
    if (needs->used && !space_is_host(space)) {
        TRY(provide(space, space->table->create_queue, "queue", &held->queue, error));
    }
    if (needs->uploads) {
        TRY(provide(space, space->table->create_queue, "queue", &held->upload_queue, error));
    }
    for (size_t i = 0; i < EVENT_COUNT && needs->events; i++) {
        TRY(provide(space, space->events->create, "event", &held->events[i], error));
    }
    TRY(grow(stream, &held->scratch, space, needs->scratch_bytes, error));
    uint64_t old_bytes = held->workspace.bytes;
    TRY(grow(stream, &held->workspace, space, needs->workspace_bytes, error));
    if (space_is_host(space) && held->workspace.bytes != old_bytes) {
        /* A bid is for the worst case, such as outliers in every column. */
        pages_keep_small(held->workspace.memory, held->workspace.bytes);
    }
    return TENON_OK;
}

tenon_status stream_reserve_threads(tenon_stream *stream, uint64_t bytes, tenon_error *error) {
    return grow(stream, &stream->thread_workspace, &stream->context->host, bytes, error);
}

void stream_record(tenon_stream *stream, tenon_status status, const tenon_error *error) {
    if (status != TENON_OK && stream->status == TENON_OK) {
        stream->status = status;
        stream->error = *error;
    }
}

static void drain_queue(tenon_stream *stream, const struct space *space, void *queue) {
    if (queue && !space_is_orphaned(space)) {
        tenon_error error = TENON_INIT(tenon_error);
        tenon_status status = space->table->wait(space->handle, queue, &error);
        if (status != TENON_OK) {
            tenon_error_format(&error, "%s: %s", space->name, error.message);
            stream_record(stream, status, &error);
        }
    }
}

void stream_drain(tenon_stream *stream) {
    for (uint32_t i = 0; i < stream->context->space_count; i++) {
        drain_queue(stream, stream->context->spaces[i], stream->spaces[i].upload_queue);
        drain_queue(stream, stream->context->spaces[i], stream->spaces[i].queue);
    }
}

tenon_status tenon_stream_wait(tenon_stream *stream, tenon_error *error) {
    stream_drain(stream);
    tenon_status status = stream->status;
    stream->status = TENON_OK;
    return status ? TENON_FAIL(error, status, "%s", stream->error.message) : TENON_OK;
}
