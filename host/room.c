#include "room.h"

#include "claims.h"

static uint64_t largest_workspace(const struct survey *survey, uint32_t device) {
    uint64_t bytes = 0;
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const struct offer *offer = &survey->nodes[n]->offers[device];
        bytes = max_u64(bytes, offer->refusal ? 0 : offer->bid.workspace_bytes);
        bytes = max_u64(bytes, offer->claim ? offer->claim->bid.workspace_bytes : 0);
    }
    return bytes;
}

tenon_status room_measure(struct room *room, const struct survey *survey,
                          const tenon_stream *stream) {
    *room = (struct room){.context = survey->context};
    for (uint32_t d = 0; d < survey->context->device_count; d++) {
        const struct space *space = survey->context->devices[d]->space;
        if (space_is_host(space)) {
            continue;
        }
        uint64_t needed;
        if (!lay_out_lifetimes(survey->transients, space->alignment, &needed)) {
            return OUT_OF_MEMORY(survey->error);
        }
        needed = add_saturating(needed, largest_workspace(survey, d));
        if (needed <= space->budget.limit) { /* else that graph will never run here */
            needed =
                raise_atomically(&survey->context->spaces[space->index]->scratch_wanted, needed);
        }
        if (stream) {
            const struct stream_space *held = &stream->spaces[space->index];
            needed -= min_u64(needed, held->scratch.bytes + held->workspace.bytes);
        }
        room->reserved[space->index] = needed;
    }
    return TENON_OK;
}

bool room_holds(const struct room *room, const struct space *space, uint64_t bytes) {
    if (space_is_host(space)) {
        return true;
    }
    const tenon_context *context = room->context;
    const struct budget *card = space->budget.parent;
    uint64_t needed = add_saturating(bytes, room->reserved[space->index]);
    uint64_t needed_on_card = needed;
    for (uint32_t s = 0; s < context->space_count; s++) {
        const struct budget *other = &context->spaces[s]->budget;
        if (s != space->index && other->parent == card && other->used) {
            needed_on_card = add_saturating(needed_on_card, room->reserved[s]);
        }
    }
    return needed <= budget_room(&space->budget) && needed_on_card <= budget_room(card);
}
