#include "candidates.h"

bool may_copy(const struct room *room, const tenon_buffer *buffer, const struct device *device) {
    const struct space *space = device->space;
    uint64_t bytes = buffer->config.bytes;
    if (!buffer_is_constant(buffer) || !buffer->home || buffer->home == space) {
        return false;
    }
    if (buffer_copy_in(buffer, space)) {
        return true;
    }
    if (buffer->barred & device_bit(device)) {
        return false;
    }
    if (space_is_host(space)) {
        return buffer->config.memory || budget_room(&space->budget) >= bytes;
    }
    return bytes <= space->largest_buffer && room_holds(room, space, bytes) &&
           group_may_offload(buffer->config.group, space);
}

/* A node follows the largest of its buffers that a group has placed. */
static const tenon_buffer *leading_buffer(const tenon_node *node) {
    const tenon_buffer *largest = NULL;
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_buffer *buffer = buffer_of(node_operand(node, i));
        if (buffer && buffer->config.group &&
            (!largest || buffer->config.bytes > largest->config.bytes)) {
            largest = buffer;
        }
    }
    return largest && largest->home ? largest : NULL;
}

/* Sending a weight reads it from host memory, which is all that the CPU needs for a few columns. */
enum { FEWEST_STREAMED_COLUMNS = 8 };

/* Weights are copied from the host to wherever they help, but from a card only if it will not do.
 */
static bool is_held_by_card(const tenon_node *node, uint64_t devices) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        const tenon_buffer *buffer = buffer_of(node->inputs[i]);
        const struct space *home = buffer && buffer_is_constant(buffer) ? buffer->home : NULL;
        if (!space_is_host(home) && home->devices & devices) {
            return true;
        }
    }
    return false;
}

struct candidates find_candidates(const struct room *room, const struct surveyed_node *it,
                                  uint64_t may_stream) {
    const tenon_context *context = room->context;
    uint64_t alone = able_devices(context, it->offers, false);
    uint64_t able = able_devices(context, it->offers, true);
    const tenon_buffer *leader = leading_buffer(&it->node);
    uint64_t near = leader ? leader->home->devices : 0, streamed = 0;
    if (leader && buffer_is_constant(leader) && space_is_host(leader->home)) {
        for (uint64_t left = able & ~near; left; left &= left - 1) {
            const struct device *device = context->devices[__builtin_ctzll(left)];
            near |= may_copy(room, leader, device) ? device_bit(device) : 0;
        }
        streamed = tenon_rows(it->node.output) >= FEWEST_STREAMED_COLUMNS ? may_stream : 0;
    }
    struct candidates found = {best_devices(it->offers, alone, near) |
                                   (best_devices(it->offers, alone, 0) & streamed),
                               .best = best_devices(it->offers, able, near) |
                                       (best_devices(it->offers, able, 0) & streamed)};
    found.copied = context->space_count == 1 || is_held_by_card(&it->node, found.best) ? 0 : able;
    return found;
}
