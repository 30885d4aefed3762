#include "scratch.h"

#include "op_rules.h"

struct analysis {
    struct schedule *schedule;
    struct lifetime *first[MAX_DEVICES + 1]; /* by space: its scratch regions */
    struct lifetime *last[MAX_DEVICES + 1];
};

static struct region *region_of(const tenon_operand *x) {
    return place_of(x)->region;
}

static void route_transfers(struct schedule *schedule, uint64_t may_overlap) {
    struct step *waves[MAX_DEVICES + 1] = {0}; /* by space: the latest */
    uint64_t uploading = 0;
    bool has_handed_over = false;
    for (uint32_t i = 0; i < schedule->step_count; i++) {
        struct step *step = schedule->steps[i];
        if (step->device) {
            uploading = 0;
            continue;
        }
        const struct space *from = region_of(step->node.inputs[0])->space;
        const struct space *to = region_of(step->node.output)->space;
        struct space_needs *needs = schedule->needs;
        if (from == to || space_is_host(to)) {
            continue;
        }
        schedule->streamed |= place_of(step->node.output)->traced.weight ? to->devices : 0;
        const struct place *source = place_of(step->node.inputs[0]);
        if (!space_is_host(from) || (source->traced.weight && !source->region->is_original)) {
            needs[0].workspace_bytes = max_u64(
                needs[0].workspace_bytes, min_u64(tenon_span(step->node.output), BOUNCE_BYTES));
        }
        if (!space_is_host(from)) {
            schedule->is_pipeline = true;
            if (from->family == to->family && from->events && to->events) {
                step->route = ROUTE_PEER;
                step->is_first = !has_handed_over;
                has_handed_over = true;
                needs[from->index].events = needs[to->index].events = true;
            }
        } else if (place_of(step->node.output)->traced.weight && to->events &&
                   may_overlap & to->devices) {
            step->route = ROUTE_UPLOAD;
            step->is_first = !waves[to->index];
            step->starts_wave = !(uploading & to->devices);
            uploading |= to->devices;
            needs[to->index].events = needs[to->index].uploads = true;
        }
        if (step->starts_wave) {
            if (waves[to->index]) {
                waves[to->index]->next_wave = i;
            }
            waves[to->index] = step;
        }
    }
}

/* Makes the region last from this step, if it has not begun, until that one at least. */
static void keep(struct analysis *analysis, struct region *region, uint32_t from, uint32_t until) {
    uint32_t space = region->space->index;
    analysis->schedule->needs[space].used = true;
    if (!region->is_live) {
        region->is_live = true;
        region->last_writer = -1;
        region->life.first = from;
        if (!region->buffer) {
            *(analysis->last[space] ? &analysis->last[space]->next : &analysis->first[space]) =
                &region->life;
            analysis->last[space] = &region->life;
        }
    }
    region->life.last = until > region->life.last ? until : region->life.last;
}

/* In one kernel some threads write while others still read. */
static void keep_through_claim(struct analysis *analysis, uint32_t first) {
    struct step *const *steps = analysis->schedule->steps;
    uint32_t last = first + steps[first]->claim_length - 1;
    for (uint32_t n = first; n <= last; n++) {
        for (uint32_t i = 0; i <= steps[n]->node.input_count; i++) {
            const tenon_operand *x = node_operand(&steps[n]->node, i);
            if (x && !region_of(x)->is_inner) {
                keep(analysis, region_of(x), first, last);
            }
        }
    }
}

/* A wave's memory is free from the start of the wave before, or of its own if it is the first. */
static void keep_for_wave(struct analysis *analysis, uint32_t wave, uint32_t from) {
    const struct schedule *schedule = analysis->schedule;
    for (uint32_t i = wave; i < schedule->step_count && !schedule->steps[i]->device; i++) {
        if (schedule->steps[i]->route == ROUTE_UPLOAD) {
            keep(analysis, region_of(schedule->steps[i]->node.output), from, i);
        }
    }
}

static void note_use(struct analysis *analysis, struct region *region, uint32_t index) {
    struct step *const *steps = analysis->schedule->steps;
    keep(analysis, region, index, index);
    region->escapes |= !steps[index]->device || !steps[region->life.first]->device ||
                       steps[index]->segment != steps[region->life.first]->segment;
}

static void note_operands(struct analysis *analysis, uint32_t index) {
    struct step *step = analysis->schedule->steps[index];
    if (step->claim_length > 1) {
        keep_through_claim(analysis, index);
    }
    if (step->starts_wave) {
        keep_for_wave(analysis, index, index);
    }
    if (step->next_wave) {
        keep_for_wave(analysis, step->next_wave, index);
    }
    for (uint32_t i = 0; i < TENON_MAX_INPUTS; i++) {
        step->producers[i] = -1;
        if (i < step->node.input_count && step->node.inputs[i]) {
            struct region *region = region_of(step->node.inputs[i]);
            note_use(analysis, region, index);
            step->producers[i] = region->last_writer;
            region->readers++;
        }
    }
    struct region *region = region_of(step->node.output);
    note_use(analysis, region, index);
    region->last_writer = (int32_t)index;
    region->writers++;
}

static void limit_valid_length(struct schedule *schedule, const tenon_node *node) {
    if (op_rule(node->op)->flags & OP_HAS_CELLS) {
        const tenon_attention_params *params = node->params;
        int64_t cells = node->inputs[1]->shape[1];
        if ((params->flags & TENON_ATTENTION_VALID_LENGTH) &&
            cells < schedule->longest_valid_length) {
            schedule->longest_valid_length = cells;
        }
    }
}

tenon_status lay_out_scratch(const tenon_context *context, struct schedule *schedule,
                             uint64_t may_overlap, tenon_error *error) {
    schedule->needs = ARENA_NEW(&schedule->arena, struct space_needs, context->space_count);
    if (!schedule->needs) {
        return OUT_OF_MEMORY(error);
    }
    if (context->space_count > 1) {
        route_transfers(schedule, may_overlap);
    }
    schedule->longest_valid_length = INT64_MAX;
    struct analysis analysis = {.schedule = schedule};
    uint32_t segments = 0;
    for (uint32_t i = 0; i < schedule->step_count; i++) {
        struct step *step = schedule->steps[i];
        if (step->device) {
            segments += i == 0 || schedule->steps[i - 1]->device != step->device;
            step->segment = segments - 1;
            limit_valid_length(schedule, &step->node);
        }
        note_operands(&analysis, i);
    }
    for (uint32_t s = 0; s < context->space_count; s++) {
        if (!lay_out_lifetimes(analysis.first[s], context->spaces[s]->alignment,
                               &schedule->needs[s].scratch_bytes)) {
            return OUT_OF_MEMORY(error);
        }
    }
    return TENON_OK;
}
