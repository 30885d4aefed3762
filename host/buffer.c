#include "buffer.h"

#include "stream.h"

#include <inttypes.h>
#include <stdlib.h>

tenon_status tenon_group_create(tenon_context *context, const char *name, tenon_group **group,
                                tenon_error *error) {
    tenon_group *created = calloc(1, sizeof *created + strlen(name) + 1);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    created->references = 1;
    created->context = context;
    created->order = context->groups_created++;
    memcpy(created->name, name, strlen(name) + 1);
    *group = created;
    return TENON_OK;
}

void tenon_group_destroy(tenon_group *group) {
    if (group && --group->references == 0) {
        group->context->groups_offloaded -= group->is_offloaded;
        free(group);
    }
}

bool group_may_offload(const tenon_group *group, const struct space *space) {
    return !group || space_is_host(space) || group->is_offloaded ||
           group->context->groups_offloaded < group->context->group_limit;
}

void group_count_offload(tenon_group *group, const struct space *space) {
    if (group && !space_is_host(space) && !group->is_offloaded) {
        group->is_offloaded = true;
        group->context->groups_offloaded++;
    }
}

tenon_status tenon_buffer_create(tenon_context *context, const tenon_buffer_config *config,
                                 tenon_buffer **buffer, tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_buffer_config", error));
    tenon_buffer_config full;
    tenon_read_sized(&full, sizeof full, config);
    const char *name = full.name ? full.name : "buffer";
    if (full.flags & ~(uint32_t)TENON_BUFFER_CONSTANT) {
        return TENON_FAIL(error, TENON_INVALID, "buffer \"%s\": a flag is unknown", name);
    }
    if (full.group && full.group->context != context) {
        return TENON_FAIL(error, TENON_INVALID, "buffer \"%s\": its group is another context's",
                          name);
    }
    if (full.memory && full.bytes > PTRDIFF_MAX) {
        return TENON_FAIL(error, TENON_INVALID,
                          "buffer \"%s\": it is too large for this address space", name);
    }
    tenon_buffer *created = calloc(1, sizeof *created + strlen(name) + 1);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    created->references = 1;
    created->context = context;
    created->config = full;
    created->config.name = memcpy(created->name, name, strlen(name) + 1);
    created->space = &context->host;
    created->memory = full.memory;
    created->stored_bytes = full.bytes;
    created->written = full.memory != NULL;
    if (!full.memory) {
        tenon_error cause;
        if (space_allocate(&context->host, full.bytes, &created->memory, &cause) != TENON_OK) {
            free(created);
            return TENON_FAIL(error, TENON_NO_MEMORY, "buffer \"%s\": %s", name, cause.message);
        }
        created->owns_memory = true;
        space_charge(&context->host, full.bytes);
    } else if (!buffer_is_constant(created)) {
        created->home = &context->host;
    }
    pthread_rwlock_init(&created->lock, NULL);
    if (full.group) {
        full.group->references++;
    }
    context_enrol(context, &context->buffers, &created->link);
    *buffer = created;
    return TENON_OK;
}

tenon_buffer *buffer_retain(tenon_buffer *buffer) {
    buffer->references++;
    return buffer;
}

void tenon_buffer_destroy(tenon_buffer *buffer) {
    if (buffer && --buffer->references == 0) {
        context_discharge(buffer->context, &buffer->link);
        buffer_drop_copies(buffer, UINT64_MAX);
        buffer_vacate(buffer);
        pthread_rwlock_destroy(&buffer->lock);
        tenon_group_destroy(buffer->config.group);
        free(buffer);
    }
}

uint64_t tenon_buffer_bytes(const tenon_buffer *buffer) {
    return buffer->config.bytes;
}

const char *tenon_buffer_home(const tenon_buffer *buffer) {
    const struct space *home = buffer->home;
    return home ? home->name : NULL;
}

static bool holds(const tenon_buffer *buffer, uint64_t offset, uint64_t bytes) {
    return offset <= buffer->config.bytes && bytes <= buffer->config.bytes - offset;
}

const char *buffer_check_tensor(const tenon_buffer *buffer, uint64_t offset, uint64_t bytes,
                                uint32_t alignment) {
    if (!holds(buffer, offset, bytes)) {
        return "it runs past the end of its buffer";
    }
    bool is_aligned = (offset | (uintptr_t)buffer->config.memory) % alignment == 0;
    return is_aligned ? NULL : "its address is not aligned for the type";
}

tenon_status buffer_check_whole(const tenon_buffer *buffer, tenon_error *error) {
    return buffer->is_lost
               ? TENON_FAIL(error, TENON_DEVICE_FAILED,
                            "buffer \"%s\" was lost with its device, and must be written again",
                            buffer->name)
               : TENON_OK;
}

static tenon_status check_range(const tenon_buffer *buffer, uint64_t offset, uint64_t bytes,
                                tenon_error *error) {
    if (holds(buffer, offset, bytes)) {
        return TENON_OK;
    }
    return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                      "buffer \"%s\": %" PRIu64 " bytes at %" PRIu64 " pass its end at %" PRIu64,
                      buffer->name, bytes, offset, buffer->config.bytes);
}

static void begin_access(tenon_buffer *buffer, bool exclusive) {
    storage_lock(buffer->context, exclusive);
    pthread_rwlock_rdlock(&buffer->lock);
}

static tenon_status end_access(tenon_buffer *buffer, tenon_status status) {
    pthread_rwlock_unlock(&buffer->lock);
    storage_unlock(buffer->context);
    return status;
}

/* On success an access has begun, and the buffer is plain and has no copies. */
static tenon_status begin_write(tenon_buffer *buffer, uint64_t offset, uint64_t bytes,
                                tenon_error *error) {
    TRY(check_range(buffer, offset, bytes, error));
    if (buffer->config.memory && buffer_is_constant(buffer)) {
        return TENON_FAIL(error, TENON_INVALID, "buffer \"%s\" wraps constant memory",
                          buffer->name);
    }
    begin_access(buffer, false);
    buffer->written = true;
    buffer->is_lost = false;
    if (!buffer->packer && !buffer->next_copy && !buffer->has_identity) {
        return TENON_OK;
    }
    end_access(buffer, TENON_OK);
    begin_access(buffer, true);
    buffer_drop_copies(buffer, UINT64_MAX);
    buffer->version += buffer->has_identity; /* a device may have compiled the old values in */
    buffer->has_identity = false;
    tenon_status status = buffer->packer ? buffer_settle(buffer, NULL, NULL, error) : TENON_OK;
    return status ? end_access(buffer, status) : TENON_OK;
}

/* A null stream, or one that has not used the buffer's device, makes the access blocking. */
static struct location queued_location(const tenon_stream *stream, const tenon_buffer *buffer,
                                       uint64_t offset) {
    struct location place = buffer_location(buffer, offset);
    place.queue = stream ? stream->spaces[buffer->space->index].queue : NULL;
    return place;
}

static tenon_status check_stream(const tenon_stream *stream, const tenon_buffer *buffer,
                                 tenon_error *error) {
    if (stream->context == buffer->context) {
        return TENON_OK;
    }
    return TENON_FAIL(error, TENON_INVALID, "buffer \"%s\" and the stream are of two contexts",
                      buffer->name);
}

static tenon_status write_on(const tenon_stream *stream, tenon_buffer *buffer, uint64_t offset,
                             const void *from, uint64_t bytes, tenon_error *error) {
    TRY(begin_write(buffer, offset, bytes, error));
    return end_access(buffer, space_copy(queued_location(stream, buffer, offset),
                                         host_location(from), bytes, NULL, error));
}

tenon_status tenon_buffer_write(tenon_buffer *buffer, uint64_t offset, const void *from,
                                uint64_t bytes, tenon_error *error) {
    return write_on(NULL, buffer, offset, from, bytes, error);
}

tenon_status tenon_stream_write(tenon_stream *stream, tenon_buffer *buffer, uint64_t offset,
                                const void *from, uint64_t bytes, tenon_error *error) {
    TRY(check_stream(stream, buffer, error));
    return write_on(stream, buffer, offset, from, bytes, error);
}

tenon_status tenon_buffer_fill(tenon_buffer *buffer, uint64_t offset, uint8_t value, uint64_t bytes,
                               tenon_error *error) {
    TRY(begin_write(buffer, offset, bytes, error));
    return end_access(buffer, space_fill(buffer_location(buffer, offset), value, bytes, error));
}

tenon_status tenon_buffer_read(tenon_buffer *buffer, uint64_t offset, void *to, uint64_t bytes,
                               tenon_error *error) {
    TRY(check_range(buffer, offset, bytes, error));
    TRY(buffer_check_whole(buffer, error));
    begin_access(buffer, false);
    return end_access(buffer, buffer_read_plain(buffer, offset, to, bytes, error));
}

static tenon_status copy_through_host(struct location to, const tenon_buffer *from,
                                      uint64_t from_offset, uint64_t bytes, tenon_error *error) {
    void *bounce = malloc(min_u64(bytes, BOUNCE_BYTES));
    if (!bounce) {
        return OUT_OF_MEMORY(error);
    }
    bool backwards = to.offset > from_offset; /* the ranges may overlap */
    tenon_status status = TENON_OK;
    for (uint64_t done = 0, piece; done < bytes && status == TENON_OK; done += piece) {
        piece = min_u64(bytes - done, BOUNCE_BYTES);
        uint64_t start = backwards ? bytes - done - piece : done;
        struct location target = to;
        target.offset += start;
        status = buffer_read_plain(from, from_offset + start, bounce, piece, error);
        if (status == TENON_OK) {
            status = space_copy(target, host_location(bounce), piece, NULL, error);
        }
    }
    free(bounce);
    return status;
}

static tenon_status copy_contents(const tenon_stream *stream, const tenon_buffer *to,
                                  uint64_t to_offset, const tenon_buffer *from,
                                  uint64_t from_offset, uint64_t bytes, tenon_error *error) {
    struct location target = buffer_location(to, to_offset);
    bool overlaps = to == from && ranges_meet(to_offset, bytes, from_offset, bytes);
    bool on_devices = !space_is_host(to->space) && !space_is_host(from->space);
    if (bytes && (from->packer || (on_devices && (overlaps || to->space != from->space)))) {
        return copy_through_host(target, from, from_offset, bytes, error);
    }
    target = queued_location(stream, to, to_offset);
    struct location source = buffer_location(from, from_offset);
    source.queue = on_devices ? target.queue : NULL; /* a read to the host blocks in any case */
    return space_copy(target, source, bytes, NULL, error);
}

static tenon_status copy_on(const tenon_stream *stream, tenon_buffer *to, uint64_t to_offset,
                            tenon_buffer *from, uint64_t from_offset, uint64_t bytes,
                            tenon_error *error) {
    if (to->context != from->context) {
        return TENON_FAIL(error, TENON_INVALID, "buffers \"%s\" and \"%s\" are of two contexts",
                          to->name, from->name);
    }
    TRY(check_range(from, from_offset, bytes, error));
    TRY(buffer_check_whole(from, error));
    TRY(begin_write(to, to_offset, bytes, error));
    pthread_rwlock_rdlock(&from->lock);
    tenon_status status = copy_contents(stream, to, to_offset, from, from_offset, bytes, error);
    pthread_rwlock_unlock(&from->lock);
    return end_access(to, status);
}

tenon_status tenon_buffer_copy(tenon_buffer *to, uint64_t to_offset, tenon_buffer *from,
                               uint64_t from_offset, uint64_t bytes, tenon_error *error) {
    return copy_on(NULL, to, to_offset, from, from_offset, bytes, error);
}

tenon_status tenon_stream_copy(tenon_stream *stream, tenon_buffer *to, uint64_t to_offset,
                               tenon_buffer *from, uint64_t from_offset, uint64_t bytes,
                               tenon_error *error) {
    TRY(check_stream(stream, to, error));
    return copy_on(stream, to, to_offset, from, from_offset, bytes, error);
}
