/* What follows from a schedule's steps: segments, lifetimes, scratch memory and addresses. */
#include "op_rules.h"
#include "planner.h"

enum { LONGEST_FUSION = 16 }; /* in steps */

struct analysis {
    struct schedule *schedule;
    struct lifetime *first[MAX_DEVICES + 1]; /* by space: its scratch regions */
    struct lifetime *last[MAX_DEVICES + 1];
};

static void note_use(struct analysis *analysis, struct region *region, uint32_t index) {
    struct step *const *steps = analysis->schedule->steps;
    uint32_t space = region->space->index;
    analysis->schedule->needs[space].used = true;
    if (!region->is_live) {
        region->is_live = true;
        region->last_writer = -1;
        region->life.first = region->life.last = index;
        if (!region->buffer) {
            *(analysis->last[space] ? &analysis->last[space]->next : &analysis->first[space]) =
                &region->life;
            analysis->last[space] = &region->life;
        }
    }
    region->life.last = index > region->life.last ? index : region->life.last;
    region->escapes |= !steps[index]->device || !steps[region->life.first]->device ||
                       steps[index]->segment != steps[region->life.first]->segment;
}

static bool is_product(const tenon_node *node) {
    return node->op == TENON_OP_MATMUL || node->op == TENON_OP_MATMUL_ID;
}

/* A GPU runs a column's norm, its products and the nodes after them as one kernel, in which some
 * threads write while others still read. So a single column lasts until another is multiplied. */
static void prolong_column(const struct schedule *schedule, uint32_t index) {
    const tenon_node *node = &schedule->steps[index]->node;
    if (!is_product(node) && node->op != TENON_OP_RMS_NORM) {
        return;
    }
    const tenon_operand *column = node->inputs[is_product(node)];
    struct region *own = place_of(column)->region;
    const struct region *multiplied = NULL;
    uint64_t end = space_is_host(own->space) || tenon_rows(column) != 1
                       ? index
                       : min_u64(index + LONGEST_FUSION, schedule->step_count);
    for (uint32_t i = index; i < end; i++) {
        const tenon_node *later = &schedule->steps[i]->node;
        const struct region *read =
            is_product(later) ? place_of(later->inputs[1])->region : multiplied;
        if ((multiplied && read != multiplied) || !schedule->steps[i]->device ||
            later->op == TENON_OP_COPY) {
            return;
        }
        multiplied = read;
        own->life.last = i > own->life.last ? i : own->life.last;
    }
}

static void note_operands(struct analysis *analysis, uint32_t index) {
    struct step *step = analysis->schedule->steps[index];
    for (uint32_t i = 0; i < TENON_MAX_INPUTS; i++) {
        step->producers[i] = -1;
        if (i < step->node.input_count && step->node.inputs[i]) {
            struct region *region = place_of(step->node.inputs[i])->region;
            note_use(analysis, region, index);
            step->producers[i] = region->last_writer;
            region->readers++;
        }
    }
    struct region *region = place_of(step->node.output)->region;
    note_use(analysis, region, index);
    region->last_writer = (int32_t)index;
    region->writers++;
}

static void note_needs(struct schedule *schedule, const struct step *step) {
    const tenon_node *node = &step->node;
    if (!step->device) {
        const struct space *from = place_of(node->inputs[0])->region->space;
        const struct space *to = place_of(node->output)->region->space;
        if (from != to && !space_is_host(from) && !space_is_host(to)) {
            uint64_t *bounce = &schedule->needs[0].workspace_bytes;
            *bounce = max_u64(*bounce, min_u64(tenon_span(node->output), BOUNCE_BYTES));
        }
    } else if (op_rule(node->op)->flags & OP_HAS_CELLS) {
        const tenon_attention_params *params = node->params;
        int64_t cells = node->inputs[1]->shape[1];
        if ((params->flags & TENON_ATTENTION_VALID_LENGTH) &&
            cells < schedule->longest_valid_length) {
            schedule->longest_valid_length = cells;
        }
    }
}

tenon_status analyse_steps(struct planner *planner, struct schedule *schedule) {
    const tenon_context *context = planner->context;
    schedule->needs = ARENA_NEW(&schedule->arena, struct space_needs, context->space_count);
    schedule->anchors = ARENA_NEW(&schedule->arena, struct anchor, planner->graph->storage_count);
    if (!schedule->needs || !schedule->anchors) {
        return OUT_OF_MEMORY(planner->error);
    }
    schedule->longest_valid_length = INT64_MAX;
    struct analysis analysis = {.schedule = schedule};
    uint32_t segments = 0;
    for (uint32_t i = 0; i < schedule->step_count; i++) {
        struct step *step = schedule->steps[i];
        if (step->device) {
            segments += i == 0 || schedule->steps[i - 1]->device != step->device;
            step->segment = segments - 1;
        }
        note_operands(&analysis, i);
        prolong_column(schedule, i);
        note_needs(schedule, step);
    }
    for (uint32_t s = 0; s < context->space_count; s++) {
        schedule->needs[s].scratch_bytes =
            lay_out_lifetimes(analysis.first[s], context->spaces[s]->alignment);
    }
    for (struct place *place = schedule->places; place; place = place->next) {
        const struct region *region = place->region;
        if (!region->buffer && !region->escapes && region->writers == 1) {
            place->operand.flags |= TENON_OPERAND_INTERNAL;
            place->operand.readers = region->readers;
        }
    }
    return TENON_OK;
}

void schedule_bind(struct schedule *schedule, const tenon_stream *stream,
                   const struct binding *bindings) {
    for (struct place *place = schedule->places; place; place = place->next) {
        const struct region *region = place->region;
        if (place->lasting) {
            const struct binding *binding = &bindings[place->lasting->index];
            place->operand.memory = binding->buffer->memory;
            place->operand.offset = binding->offset + place->offset;
            schedule->anchors[place->lasting->index] =
                (struct anchor){region->space, binding->buffer->version};
        } else {
            place->operand.memory = stream->spaces[region->space->index].scratch.memory;
            place->operand.offset = region->life.offset + place->offset;
        }
    }
}

void schedule_destroy(struct schedule *schedule) {
    for (uint32_t i = 0; i < schedule->step_count; i++) {
        const struct step *step = schedule->steps[i];
        if (step->prepared_steps && !space_is_orphaned(step->device->space)) {
            step->device->segment.release(step->device->handle, step->prepared);
        }
    }
    arena_free(&schedule->arena);
    *schedule = (struct schedule){0};
}
