/* Packing and unpacking a buffer's contents on their way in or out. */
#include "buffer.h"
#include "pool.h"

#include <stdlib.h>

/* Moved at a time, so that a model is never resident twice. */
enum { PIECE_BYTES = 16 << 20, TASK_BYTES = 2 << 20 };

struct rearrangement {
    const struct device *device;
    const tenon_operand *weight;
    uint64_t plain_unit, packed_unit; /* in bytes */
    /* The piece in hand, which starts at a unit. */
    bool packs;
    char *plain, *packed;
    uint64_t bytes; /* plain */
};

static struct rearrangement rearrangement(const struct device *device,
                                          const tenon_operand *weight) {
    const tenon_packing_table *table = &device->packing;
    uint64_t rows = table->unit_rows(device->handle, weight);
    uint64_t row_bytes = (uint64_t)tenon_row_bytes(weight->type, weight->shape[0]);
    uint64_t plain = max_u64(rows, 1) * max_u64(row_bytes, 1);
    uint64_t packed = table->unit_bytes ? table->unit_bytes(device->handle, weight) : 0;
    return (struct rearrangement){device, weight, plain, .packed_unit = packed ? packed : plain};
}

/* Of the first so many plain bytes, which end with a unit or with the buffer. */
static uint64_t packed_length(const struct rearrangement *job, uint64_t bytes) {
    uint64_t length;
    return __builtin_mul_overflow(bytes / job->plain_unit, job->packed_unit, &length)
               ? UINT64_MAX
               : add_saturating(length, bytes % job->plain_unit);
}

/* The most whole units in `bytes`, and at least one. */
static uint64_t whole_units(const struct rearrangement *job, uint64_t bytes) {
    return max_u64(bytes / job->plain_unit, 1) * job->plain_unit;
}

static void rearrange_task(void *argument, uint32_t index, uint32_t thread) {
    (void)thread;
    const struct rearrangement *job = argument;
    const struct device *device = job->device;
    uint64_t at = index * whole_units(job, TASK_BYTES);
    uint64_t end = min_u64(job->bytes, at + whole_units(job, TASK_BYTES));
    for (; at < end; at += job->plain_unit) {
        char *plain = job->plain + at, *packed = job->packed + packed_length(job, at);
        char *to = job->packs ? packed : plain, *from = job->packs ? plain : packed;
        if (end - at < job->plain_unit) {
            memcpy(to, from, end - at);
        } else {
            (job->packs ? device->packing.pack : device->packing.unpack)(device->handle,
                                                                         job->weight, to, from);
        }
    }
}

static void rearrange(struct rearrangement job, bool packs, const char *plain, char *packed,
                      uint64_t bytes) {
    const tenon_context *context = job.device->plugin->context;
    job.packs = packs;
    job.plain = (char *)plain;
    job.packed = packed;
    job.bytes = bytes;
    uint64_t task_bytes = whole_units(&job, TASK_BYTES);
    pool_run(context->pool, context->threads, (uint32_t)((bytes + task_bytes - 1) / task_bytes),
             rearrange_task, &job);
}

uint32_t buffer_packing_use(const tenon_buffer *buffer, const struct device *device,
                            const tenon_node *node, uint32_t input) {
    const tenon_operand *x = node->inputs[input];
    bool fills = buffer->config.bytes && tenon_is_dense(x) && tenon_span(x) == buffer->config.bytes;
    return fills && buffer_is_constant(buffer) && device->packing.use
               ? device->packing.use(device->handle, node, input)
               : TENON_PACKING_UNREADABLE;
}

uint64_t buffer_packed_bytes(const tenon_buffer *buffer, const struct device *packer,
                             const tenon_operand *weight) {
    struct rearrangement job = rearrangement(packer, weight);
    return packed_length(&job, buffer->config.bytes);
}

/* Room for a plain piece or a shorter one, and then for the same packed. Null when out of memory.
 */
static char *allocate_pieces(const struct rearrangement *job, uint64_t piece) {
    uint64_t bytes =
        add_saturating(piece, job ? add_saturating(packed_length(job, piece), job->plain_unit) : 0);
    return bytes < SIZE_MAX ? malloc((size_t)bytes + 1) : NULL;
}

static tenon_status read_packed(const tenon_buffer *buffer, uint64_t offset, char *to,
                                uint64_t bytes, tenon_error *error) {
    struct rearrangement job = rearrangement(buffer->packer, &buffer->packed_as);
    uint64_t piece = whole_units(&job, min_u64(bytes + job.plain_unit, PIECE_BYTES));
    char *plain = allocate_pieces(&job, piece);
    if (!plain) {
        return OUT_OF_MEMORY(error);
    }
    tenon_status status = TENON_OK;
    for (uint64_t end = offset + bytes, taken; offset < end; offset += taken, to += taken) {
        uint64_t start = offset - offset % job.plain_unit;
        uint64_t length = min_u64(piece, buffer->config.bytes - start);
        status = space_copy(host_location(plain + piece),
                            buffer_location(buffer, packed_length(&job, start)),
                            packed_length(&job, length), NULL, error);
        if (status != TENON_OK) {
            break;
        }
        rearrange(job, false, plain, plain + piece, length);
        taken = min_u64(end, start + length) - offset;
        memcpy(to, plain + (offset - start), taken);
    }
    free(plain);
    return status;
}

tenon_status buffer_read_plain(const tenon_buffer *buffer, uint64_t offset, void *to,
                               uint64_t bytes, tenon_error *error) {
    if (buffer->packer && bytes) {
        return read_packed(buffer, offset, to, bytes, error);
    }
    return space_copy(host_location(to), buffer_location(buffer, offset), bytes, NULL, error);
}

/* Its plain bytes, if the host can read them where they are. */
static const char *plain_on_host(const tenon_buffer *buffer) {
    bool is_here = space_is_host(buffer->space) && !buffer->packer;
    return buffer->config.memory ? buffer->config.memory : is_here ? buffer->memory : NULL;
}

/* Copies one piece to `to`, whose offset is the piece's plain one. */
static tenon_status write_piece(const tenon_buffer *buffer, struct location to, uint64_t bytes,
                                const struct rearrangement *packing, char *bounce,
                                tenon_error *error) {
    const char *plain = plain_on_host(buffer) ? plain_on_host(buffer) + to.offset : bounce;
    if (!plain_on_host(buffer)) {
        TRY(buffer_read_plain(buffer, to.offset, bounce, bytes, error));
    }
    to.offset = packing ? packed_length(packing, to.offset) : to.offset;
    if (!packing) {
        TRY(space_copy(to, host_location(plain), bytes, NULL, error));
    } else if (space_is_host(to.space)) {
        rearrange(*packing, true, plain, (char *)to.memory + to.offset, bytes);
    } else {
        rearrange(*packing, true, plain, bounce + bytes, bytes);
        TRY(space_copy(to, host_location(bounce + bytes), packed_length(packing, bytes), NULL,
                       error));
    }
    if (buffer->config.memory && buffer->config.copied) {
        buffer->config.copied(buffer->config.copied_user, plain, bytes);
    }
    return TENON_OK;
}

tenon_status buffer_write_out(const tenon_buffer *buffer, struct location to,
                              const struct device *packer, const tenon_operand *weight,
                              tenon_error *error) {
    uint64_t total = buffer->config.bytes;
    if (!buffer->written && !packer) {
        return space_fill(to, 0, total, error);
    }
    struct rearrangement job = packer ? rearrangement(packer, weight) : (struct rearrangement){0};
    const struct rearrangement *packing = packer ? &job : NULL;
    uint64_t piece = min_u64(total, packer ? whole_units(&job, PIECE_BYTES) : PIECE_BYTES);
    if (packer && space_is_host(to.space)) {
        topology_place(&packer->plugin->context->topology, to.memory, packed_length(&job, total));
    }
    bool is_direct = plain_on_host(buffer) && (!packer || space_is_host(to.space));
    char *bounce = is_direct ? NULL : allocate_pieces(packing, piece);
    tenon_status status = is_direct || bounce ? TENON_OK : OUT_OF_MEMORY(error);
    for (; to.offset < total && status == TENON_OK; to.offset += piece) {
        status = write_piece(buffer, to, min_u64(piece, total - to.offset), packing, bounce, error);
    }
    free(bounce);
    return status;
}
