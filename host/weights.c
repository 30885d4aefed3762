/* Deciding which weights are packed, and bringing every buffer of a schedule to its home. */
#include "planner.h"

/* What the steps say about one buffer. */
struct verdict {
    const struct device *packer;
    const tenon_operand *weight;
    bool wants_packed;
    bool needs_plain;
};

static bool same_weight(const struct device *a, const tenon_operand *a_layout,
                        const struct device *b, const tenon_operand *b_layout) {
    return a == b && tenon_same_layout(a_layout, b_layout);
}

static void hear(struct verdict *verdict, const tenon_buffer *buffer, const struct step *step,
                 uint32_t input) {
    const struct device *device = step->device;
    const tenon_operand *x = step->node.inputs[input];
    uint32_t use = TENON_PACKING_UNREADABLE;
    if (device && device->packing.use && buffer->config.bytes && tenon_is_dense(x) &&
        tenon_span(x) == buffer->config.bytes) {
        use = device->packing.use(device->handle, &step->node, input);
    }
    if (use == TENON_PACKING_UNREADABLE ||
        (verdict->packer && !same_weight(device, x, verdict->packer, verdict->weight))) {
        verdict->needs_plain = true;
        return;
    }
    verdict->packer = device;
    verdict->weight = x;
    verdict->wants_packed |= use == TENON_PACKING_WANTED;
}

static tenon_status settle(const struct planner *planner, tenon_buffer *buffer,
                           const struct verdict *verdict) {
    bool unpacks = buffer->packer && (verdict->needs_plain || !verdict->packer ||
                                      !same_weight(buffer->packer, &buffer->packed_as,
                                                   verdict->packer, verdict->weight));
    bool packs =
        !buffer->packer && !buffer->stays_plain && verdict->wants_packed && !verdict->needs_plain;
    bool stays = !unpacks && !packs && buffer->space == buffer->home;
    if (!stays && buffer->is_settled && !planner->is_exclusive) {
        return NEEDS_EXCLUSIVE_LOCK;
    }
    const struct space *home = buffer->home;
    if (!stays) {
        pthread_rwlock_wrlock(&buffer->lock);
        buffer->stays_plain |= unpacks; /* or two plans would pack and unpack it in turn */
        tenon_status status =
            buffer_settle(buffer, packs ? verdict->packer : NULL, verdict->weight, planner->error);
        pthread_rwlock_unlock(&buffer->lock);
        TRY(status);
    }
    buffer->is_settled = true;
    return buffer->home == home ? TENON_OK : PLACE_AGAIN;
}

tenon_status settle_buffers(struct planner *planner, struct schedule *schedule) {
    struct verdict *verdicts = ARENA_NEW(&planner->arena, struct verdict, planner->owner_count);
    if (!verdicts) {
        return OUT_OF_MEMORY(planner->error);
    }
    for (uint32_t s = 0; s < schedule->step_count; s++) {
        const struct step *step = schedule->steps[s];
        for (uint32_t i = 0; i < step->node.input_count; i++) {
            const struct place *place = place_of(step->node.inputs[i]);
            if (place && place->lasting && buffer_is_constant(place->region->buffer)) {
                const struct owner *owner = planner->owner_of[place->lasting->index];
                hear(&verdicts[owner->index], owner->buffer, step, i);
            }
        }
    }
    /* Oldest first, so that a device which runs out keeps the first layers. */
    for (uint32_t i = planner->owner_count; i-- > 0;) {
        const struct owner *owner = &planner->owners[i];
        if (owner->buffer && owner->is_used) {
            TRY(settle(planner, owner->buffer, &verdicts[i]));
        }
    }
    for (struct place *place = schedule->places; place; place = place->next) {
        const tenon_buffer *buffer = place->region->buffer;
        if (buffer && buffer_is_constant(buffer)) {
            place->operand.flags |=
                TENON_OPERAND_CONSTANT | (buffer->packer ? TENON_OPERAND_PACKED : 0);
        }
    }
    return TENON_OK;
}
