#include "space.h"

#include "pages.h"

#include <inttypes.h>

uint64_t budget_room(const struct budget *budget) {
    uint64_t room = UINT64_MAX;
    for (; budget; budget = budget->parent) {
        room = min_u64(room, budget->limit - min_u64(budget->limit, budget->used));
    }
    return room;
}

void space_charge(struct space *space, uint64_t bytes) {
    for (struct budget *budget = &space->budget; budget; budget = budget->parent) {
        budget->used += bytes;
    }
}

void space_refund(struct space *space, uint64_t bytes) {
    space_charge(space, -bytes);
}

tenon_status space_check_usable(const struct space *space, tenon_error *error) {
    return space_is_orphaned(space) ? TENON_FAIL(error, TENON_DEVICE_FAILED, "%s: %s", space->name,
                                                 space->process ? ORPHANED : CLOSED)
                                    : TENON_OK;
}

tenon_status space_allocate(const struct space *space, uint64_t bytes, void **memory,
                            tenon_error *error) {
    TRY(space_check_usable(space, error));
    tenon_error cause = {sizeof cause, "out of memory"};
    tenon_status status;
    void *allocated = NULL;
    if (space_is_host(space)) {
        allocated = pages_allocate(bytes);
        status = allocated ? TENON_OK : TENON_NO_MEMORY;
    } else {
        status = space->table->allocate(space->handle, max_u64(bytes, 1), &allocated, &cause);
    }
    if (status != TENON_OK) {
        return TENON_FAIL(error, status, "%s: cannot allocate %" PRIu64 " bytes: %s", space->name,
                          bytes, cause.message);
    }
    *memory = allocated;
    return TENON_OK;
}

void space_release(const struct space *space, void *memory, uint64_t bytes) {
    if (space_is_host(space)) {
        pages_release(memory, bytes);
    } else if (memory && !space_is_orphaned(space)) {
        space->table->release(space->handle, memory);
    }
}

static char *host_address(struct location at) {
    return (char *)at.memory + at.offset;
}

static tenon_status blame(const struct space *space, tenon_status status, const tenon_error *cause,
                          tenon_error *error) {
    return status ? TENON_FAIL(error, status, "%s: %s", space->name, cause->message) : TENON_OK;
}

tenon_status space_fill(struct location to, uint8_t value, uint64_t bytes, tenon_error *error) {
    if (bytes == 0) {
        return TENON_OK;
    }
    if (space_is_host(to.space)) {
        memset(host_address(to), value, bytes);
        return TENON_OK;
    }
    TRY(space_check_usable(to.space, error));
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status status =
        to.space->table->fill(to.space->handle, to.queue, ADDRESS(to), value, bytes, &cause);
    return blame(to.space, status, &cause, error);
}

/* A copy that involves at most one device. */
static tenon_status copy_directly(struct location to, struct location from, uint64_t bytes,
                                  tenon_error *error) {
    const struct space *space = space_is_host(to.space) ? from.space : to.space;
    if (space_is_host(space)) {
        memmove(host_address(to), host_address(from), bytes);
        return TENON_OK;
    }
    const tenon_memory_table *table = space->table;
    void *device = space->handle;
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status status;
    if (space_is_host(to.space)) {
        status = table->read(device, from.queue, host_address(to), ADDRESS(from), bytes, &cause);
        if (status == TENON_OK && from.queue) { /* what failed work left must go no further */
            status = table->wait(device, from.queue, &cause);
        }
    } else if (space_is_host(from.space)) {
        status = table->write(device, to.queue, ADDRESS(to), host_address(from), bytes, &cause);
    } else {
        status = table->copy(device, to.queue, ADDRESS(to), ADDRESS(from), bytes, &cause);
    }
    return blame(space, status, &cause, error);
}

/* A copy between devices with no stop on the way; TENON_UNSUPPORTED if they have no means. */
static tenon_status copy_across(struct location to, struct location from, uint64_t bytes,
                                tenon_error *error) {
    const tenon_memory_table *source = from.space->table;
    const tenon_memory_table *target = to.space->table;
    bool are_peers = to.space->family == from.space->family && target->copy_from_peer;
    const void *visible =
        source->host_address ? source->host_address(from.space->handle, from.memory) : NULL;
    if (!from.queue || !(are_peers || visible)) {
        return TENON_UNSUPPORTED;
    }
    tenon_error cause = TENON_INIT(tenon_error);
    TRY(blame(from.space, source->wait(from.space->handle, from.queue, &cause), &cause, error));
    if (visible) {
        return copy_directly(to, host_location((const char *)visible + from.offset), bytes, error);
    }
    tenon_status status = target->copy_from_peer(to.space->handle, to.queue, ADDRESS(to),
                                                 from.space->handle, ADDRESS(from), bytes, &cause);
    return status == TENON_UNSUPPORTED ? status : blame(to.space, status, &cause, error);
}

tenon_status space_copy(struct location to, struct location from, uint64_t bytes, void *bounce,
                        tenon_error *error) {
    if (bytes == 0) {
        return TENON_OK;
    }
    TRY(space_check_usable(to.space, error));
    TRY(space_check_usable(from.space, error));
    if (space_is_host(to.space) || space_is_host(from.space) || to.space == from.space) {
        return copy_directly(to, from, bytes, error);
    }
    tenon_status status = copy_across(to, from, bytes, error);
    if (status != TENON_UNSUPPORTED) {
        return status;
    }
    for (uint64_t piece; bytes; bytes -= piece, to.offset += piece, from.offset += piece) {
        piece = min_u64(bytes, BOUNCE_BYTES);
        TRY(copy_directly(host_location(bounce), from, piece, error));
        TRY(copy_directly(to, host_location(bounce), piece, error));
    }
    return TENON_OK;
}

static uint64_t link_nanoseconds(const struct space *space, uint64_t bytes) {
    if (!space->link_bytes_per_second) {
        return 0;
    }
    double nanoseconds = (double)bytes * 1e9 / (double)space->link_bytes_per_second;
    return nanoseconds < 0x1p62 ? (uint64_t)nanoseconds : UINT64_C(1) << 62;
}

uint64_t space_copy_nanoseconds(const struct space *to, const struct space *from, uint64_t bytes) {
    return to == from ? 0 : link_nanoseconds(to, bytes) + link_nanoseconds(from, bytes);
}
