#include "weights.h"

#include <stdlib.h>

/* What the steps say about one constant, or one copy of it. */
struct verdict {
    const struct device *packer;
    const tenon_operand *weight;
    bool is_read;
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
    verdict->is_read = true;
    if (!device && space_is_host(place_of(x)->region->space)) {
        return; /* it is unpacked on its way */
    }
    uint32_t use =
        device ? buffer_packing_use(buffer, device, &step->node, input) : TENON_PACKING_UNREADABLE;
    if (use == TENON_PACKING_UNREADABLE ||
        (verdict->packer && !same_weight(device, x, verdict->packer, verdict->weight))) {
        verdict->needs_plain = true;
        return;
    }
    verdict->packer = device;
    verdict->weight = x;
    verdict->wants_packed |= use == TENON_PACKING_WANTED;
}

static tenon_status settle(tenon_buffer *buffer, const struct verdict *verdict, struct locks locks,
                           tenon_error *error) {
    bool unpacks =
        buffer->packer && (verdict->needs_plain || buffer->space != buffer->home ||
                           (verdict->packer && !same_weight(buffer->packer, &buffer->packed_as,
                                                            verdict->packer, verdict->weight)));
    bool packs = (!buffer->packer || buffer->space != buffer->home) && !buffer->stays_plain &&
                 verdict->wants_packed && !verdict->needs_plain;
    bool stays = !unpacks && !packs && buffer->space == buffer->home && buffer->memory;
    if (!stays && buffer->is_settled && !locks.is_exclusive) {
        return NEEDS_EXCLUSIVE_LOCK;
    }
    const struct space *home = buffer->home;
    if (!stays) {
        pthread_rwlock_t *lock = &(buffer->primary ? buffer->primary : buffer)->lock;
        pthread_rwlock_wrlock(lock);
        buffer->stays_plain |=
            unpacks && buffer->space == home; /* or two plans would pack and unpack it in turn */
        tenon_status status =
            buffer_settle(buffer, packs ? verdict->packer : NULL, verdict->weight, error);
        pthread_rwlock_unlock(lock);
        TRY(status);
    }
    buffer->is_settled = buffer->home != NULL;
    return buffer->home == home ? TENON_OK : PLACE_AGAIN;
}

/* Settles an owner's buffer and its copies, as far as the steps use them. */
static tenon_status settle_family(const struct survey *survey, tenon_buffer *primary,
                                  const struct verdict *by_space, struct locks locks) {
    for (tenon_buffer *it = primary; it; it = it->next_copy) {
        const struct space *home = it->home;
        if (it->primary && home == primary->home) {
            continue; /* the primary has come to it */
        }
        bool has_left = !space_is_host(it->space) && it->space != home;
        if (home && (by_space[home->index].is_read || !buffer_is_constant(it) || has_left)) {
            if (!it->is_settled && !locks.may_settle) {
                return NEEDS_SETTLING_LOCK;
            }
            TRY(settle(it, &by_space[home->index], locks, survey->error));
        } else if (home && it->primary && !it->is_settled && locks.may_settle) {
            buffer_set_home(it, NULL, 0); /* an earlier round counted on it */
        }
    }
    return TENON_OK;
}

/* `verdicts` has a row of spaces for each owner. */
static tenon_status hear_steps(const struct survey *survey, const struct schedule *schedule,
                               struct locks locks, struct verdict *verdicts) {
    for (const struct reading *it = schedule->readings; it; it = it->next) {
        const struct region *region = place_of(it->step->node.inputs[it->input])->region;
        if (!locks.may_settle &&
            (!region->buffer->is_settled || region->buffer->home != region->space)) {
            return NEEDS_SETTLING_LOCK; /* it is a copy that another thread is making */
        }
        size_t row = (size_t)it->owner * survey->context->space_count;
        hear(&verdicts[row + region->space->index], region->buffer, it->step, it->input);
    }
    return TENON_OK;
}

tenon_status settle_buffers(struct survey *survey, struct schedule *schedule, struct locks locks) {
    size_t spaces = survey->context->space_count;
    struct verdict *verdicts = calloc(survey->owner_count * spaces + 1, sizeof *verdicts);
    if (!verdicts) {
        return OUT_OF_MEMORY(survey->error);
    }
    tenon_status status = hear_steps(survey, schedule, locks, verdicts);
    /* Oldest first, so that a device which runs out keeps the first layers. */
    for (uint32_t i = survey->owner_count; i-- > 0 && status == TENON_OK;) {
        const struct owner *owner = &survey->owners[i];
        if (owner->buffer && owner->is_used) {
            status = settle_family(survey, owner->buffer, &verdicts[i * spaces], locks);
        }
    }
    free(verdicts);
    return status;
}

void leave_refusers(const struct survey *survey) {
    for (uint32_t i = 0; i < survey->owner_count; i++) {
        struct owner *owner = &survey->owners[i];
        tenon_buffer *buffer = owner->buffer;
        if (!owner->refusers) {
            continue;
        }
        /* A refused copy is not made again. A buffer that leaves home may still get one, since the
         * device may take another graph's segments. */
        buffer->barred |= owner->refusers & owner->new_copies;
        buffer_drop_copies(buffer, owner->refusers & owner->new_copies);
        if (owner->is_new && !space_is_host(buffer->home) &&
            buffer->home->devices & owner->refusers) {
            buffer_drop_copies(buffer, buffer->context->host.devices);
            buffer_set_home(buffer, &buffer->context->host, 0);
        }
        owner->refusers = 0;
    }
}

tenon_status recall_caches(const struct survey *survey, struct locks locks) {
    for (uint32_t n = 0; n < survey->node_count && survey->context->space_count > 1; n++) {
        const struct surveyed_node *it = survey->nodes[n];
        bool attends = it->node.op == TENON_OP_ATTENTION || it->node.op == TENON_OP_PAGED_ATTENTION;
        for (uint32_t i = 1; attends && it->node.inputs[0]->shape[1] == 1 && i <= 2; i++) {
            tenon_buffer *cache = buffer_of(it->node.inputs[i]);
            if (!cache || buffer_is_constant(cache) || space_is_host(cache->home) ||
                space_is_orphaned(cache->home) ||
                cache->home->devices & able_devices(survey->context, it->offers, true)) {
                continue;
            }
            if (!locks.is_exclusive || !locks.may_settle) {
                return locks.is_exclusive ? NEEDS_SETTLING_LOCK : NEEDS_EXCLUSIVE_LOCK;
            }
            buffer_set_home(cache, &survey->context->host, 0);
        }
    }
    return TENON_OK;
}
