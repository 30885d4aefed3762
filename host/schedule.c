#include "schedule.h"

void schedule_bind(struct schedule *schedule, const tenon_stream *stream,
                   const struct binding *bindings) {
    for (struct place *place = schedule->places; place; place = place->next) {
        const struct region *region = place->region;
        tenon_operand *operand = &place->traced.operand;
        if (place->lasting) {
            const struct binding *binding = &bindings[place->lasting->index];
            /* A constant is never bound elsewhere without planning again. */
            const tenon_buffer *holder = place->traced.weight ? region->buffer : binding->buffer;
            schedule->anchors[place->lasting->index] =
                (struct anchor){region->space, binding->buffer->version};
            operand->memory = region->is_original ? holder->config.memory : holder->memory;
            operand->offset = binding->offset + place->offset;
            if (place->traced.weight) {
                bool is_packed = !region->is_original && holder->packer;
                operand->flags = TENON_OPERAND_CONSTANT | (is_packed ? TENON_OPERAND_PACKED : 0);
            }
        } else {
            operand->memory = stream->spaces[region->space->index].scratch.memory;
            operand->offset = region->life.offset + place->offset;
            if (!region->escapes && region->writers == 1) {
                operand->flags = TENON_OPERAND_INTERNAL;
                operand->readers = region->readers;
            }
        }
    }
}

void schedule_unprepare(struct schedule *schedule, const struct device *device) {
    for (uint32_t i = 0; i < schedule->step_count;) {
        struct step *step = schedule->steps[i];
        i += (uint32_t)max_u64(step->prepared_steps, 1);
        if (step->prepared_steps && (!device || step->device == device)) {
            if (!space_is_orphaned(step->device->space)) {
                step->device->segment.release(step->device->handle, step->prepared);
            }
            step->prepared_steps = 0;
        }
    }
    schedule->is_sketch = true;
}

void schedule_destroy(struct schedule *schedule) {
    schedule_unprepare(schedule, NULL);
    arena_free(&schedule->arena);
    *schedule = (struct schedule){0};
}
