#include "stream.h"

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
    *stream = created;
    return TENON_OK;
}

static void release(struct reserve *reserve, struct space *space) {
    space_release(space, reserve->memory, reserve->bytes);
    space_refund(space, reserve->bytes);
    *reserve = (struct reserve){0};
}

void tenon_stream_destroy(tenon_stream *stream) {
    if (!stream) {
        return;
    }
    stream_drain(stream);
    for (uint32_t i = 0; i < stream->context->space_count; i++) {
        struct space *space = stream->context->spaces[i];
        release(&stream->spaces[i].scratch, space);
        release(&stream->spaces[i].workspace, space);
        if (stream->spaces[i].queue && !space_is_orphaned(space)) {
            space->table->destroy_queue(space->handle, stream->spaces[i].queue);
        }
    }
    release(&stream->thread_workspace, &stream->context->host);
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

tenon_status stream_reserve(tenon_stream *stream, struct space *space,
                            const struct space_needs *needs, tenon_error *error) {
    struct stream_space *held = &stream->spaces[space->index];
    if (needs->used) {
        TRY(space_check_usable(space, error));
    }
    if (needs->used && !held->queue && !space_is_host(space)) {
        tenon_error cause = TENON_INIT(tenon_error);
        void *queue = NULL;
        tenon_status status = space->table->create_queue(space->handle, &queue, &cause);
        if (status != TENON_OK) {
            return TENON_FAIL(error, status, "%s: %s", space->name, cause.message);
        }
        if (!queue) {
            return TENON_FAIL(error, TENON_DEVICE_FAILED, "%s: its create_queue gave a null queue",
                              space->name);
        }
        held->queue = queue;
    }
    TRY(grow(stream, &held->scratch, space, needs->scratch_bytes, error));
    return grow(stream, &held->workspace, space, needs->workspace_bytes, error);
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

void stream_drain(tenon_stream *stream) {
    for (uint32_t i = 0; i < stream->context->space_count; i++) {
        const struct space *space = stream->context->spaces[i];
        if (stream->spaces[i].queue && !space_is_orphaned(space)) {
            tenon_error error = TENON_INIT(tenon_error);
            tenon_status status =
                space->table->wait(space->handle, stream->spaces[i].queue, &error);
            if (status != TENON_OK) {
                tenon_error_format(&error, "%s: %s", space->name, error.message);
                stream_record(stream, status, &error);
            }
        }
    }
}

tenon_status tenon_stream_wait(tenon_stream *stream, tenon_error *error) {
    stream_drain(stream);
    tenon_status status = stream->status;
    stream->status = TENON_OK;
    return status ? TENON_FAIL(error, status, "%s", stream->error.message) : TENON_OK;
}
