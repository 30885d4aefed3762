/* Moving a buffer's contents to its home.
 *
 * A device's budget is charged from the moment it becomes the home; the host's, while the buffer
 * owns host memory, or is a copy that is about to. */
#include "buffer.h"

static void release_memory(tenon_buffer *buffer) {
    if (buffer->owns_memory || !space_is_host(buffer->space)) {
        space_release(buffer->space, buffer->memory, buffer->stored_bytes);
    }
    if (buffer->owns_memory && space_is_host(buffer->space)) {
        space_refund(buffer->space, buffer->stored_bytes);
    }
}

/* The new memory holds the plain bytes, unless the caller then says otherwise. */
static void take_memory(tenon_buffer *buffer, struct space *space, void *memory, uint64_t bytes,
                        bool owned) {
    release_memory(buffer);
    buffer->memory = memory;
    buffer->stored_bytes = bytes;
    buffer->owns_memory = owned;
    buffer->packer = NULL;
    if (!buffer->primary || buffer->is_settled) {
        (buffer->primary ? buffer->primary : buffer)->version++;
    }
    buffer->space = space;
    if (owned && space_is_host(space)) {
        space_charge(space, bytes);
    }
    if (buffer->home == space) {
        buffer_set_home(buffer, space, space_is_host(space) ? 0 : bytes);
    }
}

static tenon_status rebuild(tenon_buffer *buffer, struct space *space, const struct device *packer,
                            const tenon_operand *weight, tenon_error *error) {
    uint64_t bytes = packer ? buffer_packed_bytes(buffer, packer, weight) : buffer->config.bytes;
    uint64_t paid = buffer->home == space ? buffer->charged_bytes : 0;
    /* On the host a mapped file can be paged out and a packed copy cannot. */
    bool is_limited = packer || !space_is_host(space);
    if (is_limited && (bytes - min_u64(bytes, paid) > budget_room(&space->budget) ||
                       bytes > space->largest_buffer)) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "%s has no room for it", space->name);
    }
    void *memory;
    TRY(space_allocate(space, bytes, &memory, error));
    const tenon_buffer *source = buffer->memory || !buffer->primary ? buffer : buffer->primary;
    tenon_status status = buffer_write_out(
        source, (struct location){.space = space, .memory = memory}, packer, weight, error);
    if (status != TENON_OK) {
        space_release(space, memory, bytes);
        return status;
    }
    take_memory(buffer, space, memory, bytes, true);
    buffer->packer = packer;
    if (packer) {
        buffer->packed_as = *weight;
    }
    return TENON_OK;
}

/* Whether the space can read the wrapped memory where it is. */
static bool borrow(tenon_buffer *buffer, struct space *space) {
    void *memory = buffer->config.memory;
    if (memory && !space_is_host(space)) {
        bool imports = !buffer->owns_memory && space->table->import && !space_is_orphaned(space);
        memory = imports ? space->table->import(space->handle, memory, buffer->config.bytes) : NULL;
    }
    if (memory) {
        take_memory(buffer, space, memory, buffer->config.bytes, false);
    }
    return memory;
}

static tenon_status settle_plain(tenon_buffer *buffer, struct space *space, tenon_error *error) {
    bool is_done =
        (!buffer->packer && buffer->space == space && buffer->memory) || borrow(buffer, space);
    return is_done ? TENON_OK : rebuild(buffer, space, NULL, NULL, error);
}

/* For a buffer that its device has no room to take in, or to unpack. */
static tenon_status give_way(tenon_buffer *buffer, tenon_error *error) {
    struct space *full = buffer->home, *host = &buffer->context->host;
    tenon_buffer *primary = buffer->primary ? buffer->primary : buffer;
    if (buffer->primary) {
        take_memory(buffer, host, buffer->config.memory, buffer->config.bytes, false);
        buffer_set_home(buffer, NULL, 0);
    } else {
        TRY(settle_plain(buffer, host, error));
        buffer_set_home(buffer, host, 0);
        context_log(buffer->context, TENON_LOG_WARNING,
                    "%s is short of memory: \"%s\" stays on the host", full->name, buffer->name);
    }
    primary->barred |= full->devices;
    return TENON_OK;
}

tenon_status buffer_settle(tenon_buffer *buffer, const struct device *packer,
                           const tenon_operand *weight, tenon_error *error) {
    tenon_error cause;
    tenon_status status =
        packer ? rebuild(buffer, buffer->home, packer, weight, &cause) : TENON_NO_MEMORY;
    if (packer && status == TENON_NO_MEMORY) {
        context_log(buffer->context, TENON_LOG_INFO, "memory is short: \"%s\" is not packed",
                    buffer->name);
        buffer->stays_plain = true;
    }
    if (status == TENON_NO_MEMORY) {
        status = settle_plain(buffer, buffer->home, &cause);
    }
    if (status == TENON_NO_MEMORY && (buffer->primary || !space_is_host(buffer->home))) {
        status = give_way(buffer, &cause);
    }
    if (status != TENON_OK) {
        return TENON_FAIL(error, status, "buffer \"%s\": %s", buffer->name, cause.message);
    }
    return TENON_OK;
}

tenon_status buffer_evacuate(tenon_buffer *buffer, tenon_error *error) {
    struct space *host = &buffer->context->host;
    tenon_error cause;
    tenon_status status = settle_plain(buffer, host, &cause);
    if (status == TENON_NO_MEMORY) {
        return TENON_FAIL(error, status, "buffer \"%s\": %s", buffer->name, cause.message);
    }
    if (status != TENON_OK) {
        void *zeros;
        TRY(space_allocate(host, buffer->config.bytes, &zeros, error));
        take_memory(buffer, host, zeros, buffer->config.bytes, true);
        buffer->is_lost = true;
        buffer->has_identity = false;
    }
    buffer->is_settled = false;
    return TENON_OK;
}

void buffer_set_home(tenon_buffer *buffer, struct space *home, uint64_t bytes) {
    if (buffer->home) {
        space_refund(buffer->home, buffer->charged_bytes);
    }
    buffer->charged_bytes = bytes;
    if (home) {
        space_charge(home, bytes);
    }
    buffer->home = home;
}

void buffer_vacate(tenon_buffer *buffer) {
    release_memory(buffer);
    buffer_set_home(buffer, NULL, 0);
}
