/* Moving a buffer's contents to its home, and packing and unpacking them on the way.
 *
 * A device's budget is charged from the moment it becomes the home; the host's, while the buffer
 * owns host memory. */
#include "buffer.h"
#include "pool.h"

#include <stdlib.h>

/* Moved at a time, so that a model is never resident twice. */
enum { PIECE_BYTES = 16 << 20, TASK_BYTES = 2 << 20 };

typedef void rearrange_function(void *device, const tenon_operand *weight, void *to,
                                const void *from);

struct rearrangement {
    const struct device *device;
    const tenon_operand *weight;
    rearrange_function *function;
    uint64_t unit_bytes;
    /* The piece in hand, which starts at a unit. */
    char *to;
    const char *from;
    uint64_t bytes;
};

static struct rearrangement rearrangement(const struct device *device, const tenon_operand *weight,
                                          rearrange_function *function) {
    uint64_t rows = device->packing.unit_rows(device->handle, weight);
    uint64_t row_bytes = (uint64_t)tenon_row_bytes(weight->type, weight->shape[0]);
    return (struct rearrangement){.device = device,
                                  .weight = weight,
                                  .function = function,
                                  .unit_bytes = max_u64(rows, 1) * max_u64(row_bytes, 1)};
}

/* The most whole units in `bytes`, and at least one. */
static uint64_t whole_units(const struct rearrangement *job, uint64_t bytes) {
    return max_u64(bytes / job->unit_bytes, 1) * job->unit_bytes;
}

static void rearrange_task(void *argument, uint32_t index, uint32_t thread) {
    (void)thread;
    const struct rearrangement *job = argument;
    uint64_t at = index * whole_units(job, TASK_BYTES);
    uint64_t end = min_u64(job->bytes, at + whole_units(job, TASK_BYTES));
    for (; at + job->unit_bytes <= end; at += job->unit_bytes) {
        job->function(job->device->handle, job->weight, job->to + at, job->from + at);
    }
    memcpy(job->to + at, job->from + at, end - at);
}

static void rearrange(struct rearrangement job, void *to, const void *from, uint64_t bytes) {
    const tenon_context *context = job.device->plugin->context;
    job.to = to;
    job.from = from;
    job.bytes = bytes;
    uint64_t task_bytes = whole_units(&job, TASK_BYTES);
    pool_run(context->pool, context->threads, (uint32_t)((bytes + task_bytes - 1) / task_bytes),
             rearrange_task, &job);
}

static tenon_status read_packed(const tenon_buffer *buffer, uint64_t offset, char *to,
                                uint64_t bytes, tenon_error *error) {
    struct rearrangement job =
        rearrangement(buffer->packer, &buffer->packed_as, buffer->packer->packing.unpack);
    uint64_t piece = whole_units(&job, min_u64(bytes + job.unit_bytes, PIECE_BYTES));
    char *packed = malloc(2 * piece);
    if (!packed) {
        return OUT_OF_MEMORY(error);
    }
    tenon_status status = TENON_OK;
    for (uint64_t end = offset + bytes, taken; offset < end; offset += taken, to += taken) {
        uint64_t start = offset - offset % job.unit_bytes;
        uint64_t length = min_u64(piece, buffer->config.bytes - start);
        status =
            space_copy(host_location(packed), buffer_location(buffer, start), length, NULL, error);
        if (status != TENON_OK) {
            break;
        }
        rearrange(job, packed + piece, packed, length);
        taken = min_u64(end, start + length) - offset;
        memcpy(to, packed + piece + (offset - start), taken);
    }
    free(packed);
    return status;
}

tenon_status buffer_read_plain(const tenon_buffer *buffer, uint64_t offset, void *to,
                               uint64_t bytes, tenon_error *error) {
    if (buffer->packer && bytes) {
        return read_packed(buffer, offset, to, bytes, error);
    }
    return space_copy(host_location(to), buffer_location(buffer, offset), bytes, NULL, error);
}

/* Copies one piece to `to`. `bounce` holds two pieces. */
static tenon_status move_piece(const tenon_buffer *buffer, struct location to, uint64_t bytes,
                               const struct rearrangement *packing, char *bounce,
                               tenon_error *error) {
    const char *plain = bounce;
    if (space_is_host(buffer->space) && !buffer->packer) {
        plain = (const char *)buffer->memory + to.offset;
    } else {
        TRY(buffer_read_plain(buffer, to.offset, bounce, bytes, error));
    }
    if (!packing) {
        TRY(space_copy(to, host_location(plain), bytes, NULL, error));
    } else if (space_is_host(to.space)) {
        rearrange(*packing, (char *)to.memory + to.offset, plain, bytes);
    } else {
        rearrange(*packing, bounce + bytes, plain, bytes);
        TRY(space_copy(to, host_location(bounce + bytes), bytes, NULL, error));
    }
    if (!buffer->owns_memory && buffer->config.copied) {
        buffer->config.copied(buffer->config.copied_user,
                              (const char *)buffer->config.memory + to.offset, bytes);
    }
    return TENON_OK;
}

static tenon_status move_contents(const tenon_buffer *buffer, void *memory,
                                  const struct rearrangement *packing, tenon_error *error) {
    struct location to = {.space = buffer->home, .memory = memory};
    uint64_t total = buffer->config.bytes;
    if (!buffer->written && !packing) {
        return space_fill(to, 0, total, error);
    }
    uint64_t piece = min_u64(total, packing ? whole_units(packing, PIECE_BYTES) : PIECE_BYTES);
    bool is_direct = space_is_host(buffer->space) && !buffer->packer &&
                     (!packing || space_is_host(buffer->home));
    char *bounce = is_direct ? NULL : malloc(max_u64(2 * piece, 1));
    tenon_status status = is_direct || bounce ? TENON_OK : OUT_OF_MEMORY(error);
    for (; to.offset < total && status == TENON_OK; to.offset += piece) {
        status = move_piece(buffer, to, min_u64(piece, total - to.offset), packing, bounce, error);
    }
    free(bounce);
    return status;
}

static void release_memory(tenon_buffer *buffer) {
    if (buffer->owns_memory || !space_is_host(buffer->space)) {
        space_release(buffer->space, buffer->memory, buffer->config.bytes);
    }
    if (buffer->owns_memory && space_is_host(buffer->space)) {
        space_refund(buffer->space, buffer->config.bytes);
    }
}

static void take_memory(tenon_buffer *buffer, void *memory, bool owned) {
    release_memory(buffer);
    buffer->memory = memory;
    buffer->owns_memory = owned;
    buffer->version++;
    buffer->space = buffer->home;
    if (owned && space_is_host(buffer->home)) {
        space_charge(buffer->home, buffer->config.bytes);
    }
}

static tenon_status rebuild(tenon_buffer *buffer, const struct device *packer,
                            const tenon_operand *weight, tenon_error *error) {
    struct rearrangement packing;
    if (packer) {
        packing = rearrangement(packer, weight, packer->packing.pack);
    }
    void *memory;
    TRY(space_allocate(buffer->home, buffer->config.bytes, &memory, error));
    tenon_status status = move_contents(buffer, memory, packer ? &packing : NULL, error);
    if (status != TENON_OK) {
        space_release(buffer->home, memory, buffer->config.bytes);
        return status;
    }
    take_memory(buffer, memory, true);
    buffer->packer = packer;
    if (packer) {
        buffer->packed_as = *weight;
    }
    return TENON_OK;
}

static bool import(tenon_buffer *buffer) {
    const struct space *home = buffer->home;
    if (buffer->owns_memory || space_is_host(home) || !home->table->import ||
        space_is_orphaned(home)) {
        return false;
    }
    void *memory = home->table->import(home->handle, buffer->memory, buffer->config.bytes);
    if (memory) {
        take_memory(buffer, memory, false);
    }
    return memory;
}

static tenon_status settle_plain(tenon_buffer *buffer, tenon_error *error) {
    bool is_done = !buffer->packer && (buffer->space == buffer->home || import(buffer));
    return is_done ? TENON_OK : rebuild(buffer, NULL, NULL, error);
}

/* For a buffer that its device has no room to take in, or to unpack. */
static tenon_status settle_on_host(tenon_buffer *buffer, tenon_error *error) {
    struct space *full = buffer->home;
    buffer_set_home(buffer, &buffer->context->host);
    tenon_status status = settle_plain(buffer, error);
    if (status == TENON_OK) {
        context_log(buffer->context, TENON_LOG_WARNING,
                    "%s is short of memory: \"%s\" stays on the host", full->name, buffer->name);
    } else {
        buffer_set_home(buffer, full);
    }
    return status;
}

tenon_status buffer_settle(tenon_buffer *buffer, const struct device *packer,
                           const tenon_operand *weight, tenon_error *error) {
    tenon_error cause;
    tenon_status status = TENON_NO_MEMORY;
    if (packer) {
        /* A mapped file can be paged out and a packed copy cannot. */
        if (!space_is_host(buffer->home) ||
            budget_room(&buffer->home->budget) >= buffer->config.bytes) {
            status = rebuild(buffer, packer, weight, &cause);
        }
        if (status == TENON_NO_MEMORY) {
            context_log(buffer->context, TENON_LOG_INFO, "memory is short: \"%s\" is not packed",
                        buffer->name);
            buffer->stays_plain = true;
        }
    }
    if (status == TENON_NO_MEMORY) {
        status = settle_plain(buffer, &cause);
    }
    if (status == TENON_NO_MEMORY && !space_is_host(buffer->home)) {
        status = settle_on_host(buffer, &cause);
    }
    if (status != TENON_OK) {
        return TENON_FAIL(error, status, "buffer \"%s\": %s", buffer->name, cause.message);
    }
    return TENON_OK;
}

void buffer_set_home(tenon_buffer *buffer, struct space *home) {
    if (!space_is_host(buffer->home)) {
        space_refund(buffer->home, buffer->config.bytes);
    }
    buffer->home = home;
    if (!space_is_host(home)) {
        space_charge(home, buffer->config.bytes);
    }
}

void buffer_vacate(tenon_buffer *buffer) {
    release_memory(buffer);
    buffer_set_home(buffer, NULL);
}
