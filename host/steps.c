/* Turning placed nodes into steps. Every storage has one home: a buffer's, or the space of the
 * node that first writes it. A node elsewhere works on a copy of its operand's byte range, and
 * what it writes is copied back. */
#include "op_rules.h"
#include "planner.h"

/* A current copy of part of a region, in another space. */
struct mirror {
    struct mirror *next;
    const tenon_tensor *tensor;
    uint64_t start; /* in the original region */
    struct place *place;
};

struct builder {
    const struct planner *planner;
    struct schedule *schedule;
    struct region *regions; /* by owner */
    struct place **at_home; /* by tensor */
    uint32_t run_start;     /* the first of the latest steps that are all on one device */
    bool failed;            /* out of memory; nothing is added once it is set */
};

/* A small transfer goes ahead of the run of nodes that it would cut in two. A large one stays,
 * or all of them would need scratch memory at once. */
enum { LARGEST_HOISTED = 16 << 20 };

static void *allocate(struct builder *builder, size_t count, size_t size) {
    void *memory = arena_array(&builder->schedule->arena, count, size);
    builder->failed |= !memory;
    return memory;
}

static struct place *add_place(struct builder *builder, const tenon_operand *layout,
                               struct region *region) {
    struct place *place = region ? allocate(builder, 1, sizeof *place) : NULL;
    if (place) {
        place->operand = *layout;
        place->operand.flags = 0;
        place->region = region;
        place->next = builder->schedule->places;
        builder->schedule->places = place;
    }
    return place;
}

static struct place *add_temporary(struct builder *builder, const tenon_operand *layout,
                                   struct space *space) {
    struct region *region = allocate(builder, 1, sizeof *region);
    if (region) {
        region->space = space;
        region->life.bytes = tenon_span(layout);
    }
    return add_place(builder, layout, region);
}

static struct place *home_place(struct builder *builder, const tenon_tensor *x,
                                struct space *first_user) {
    struct place **cached = &builder->at_home[x->index];
    if (*cached) {
        return *cached;
    }
    const struct owner *owner = owner_for(builder->planner, &x->layout);
    struct region *region = &builder->regions[owner->index];
    if (!region->space) {
        region->buffer = owner->buffer;
        region->space = owner->buffer ? owner->buffer->home : first_user;
        region->life.bytes = owner->life.bytes;
    }
    *cached = add_place(builder, &x->layout, region);
    if (*cached) {
        (*cached)->lasting = owner->buffer ? x->storage : NULL;
        (*cached)->offset = x->layout.offset;
    }
    return *cached;
}

/* Where the place starts in its region. */
static uint64_t start_of(const struct builder *builder, const struct place *place) {
    return place->offset +
           (place->lasting ? builder->planner->bindings[place->lasting->index].offset : 0);
}

static void add_step(struct builder *builder, struct step *step, uint32_t position) {
    struct schedule *schedule = builder->schedule;
    memmove(schedule->steps + position + 1, schedule->steps + position,
            (schedule->step_count++ - position) * sizeof *schedule->steps);
    schedule->steps[position] = step;
}

static void add_transfer(struct builder *builder, struct place *to, struct place *from,
                         const tenon_tensor *x, bool may_hoist) {
    uint64_t bytes = tenon_span(&x->layout);
    struct step *step = allocate(builder, 1, sizeof *step);
    const tenon_operand **input = allocate(builder, 1, sizeof *input);
    if (builder->failed || bytes == 0) {
        return;
    }
    *input = &from->operand;
    step->node = (tenon_node){
        .name = tensor_name(x), .output = &to->operand, .inputs = input, .input_count = 1};
    step->bid.nanoseconds = space_copy_nanoseconds(to->region->space, from->region->space, bytes);

    /* The current run cannot have written the source if it works in the target's space. */
    const struct schedule *schedule = builder->schedule;
    bool hoists = may_hoist && bytes <= LARGEST_HOISTED &&
                  builder->run_start < schedule->step_count &&
                  schedule->steps[builder->run_start]->device->space == to->region->space;
    uint32_t position = hoists ? builder->run_start : schedule->step_count;
    add_step(builder, step, position);
    builder->run_start = position + 1;
}

static void remember_mirror(struct builder *builder, struct place *home, const tenon_tensor *x,
                            struct place *copy) {
    struct mirror *mirror = allocate(builder, 1, sizeof *mirror);
    if (!builder->failed) {
        *mirror = (struct mirror){home->region->mirrors, x, start_of(builder, home), copy};
        home->region->mirrors = mirror;
    }
}

/* The tensor's current values in `space`. */
static struct place *fetch(struct builder *builder, const tenon_tensor *x, struct space *space) {
    struct place *home = home_place(builder, x, space);
    if (!home || home->region->space == space) {
        return home;
    }
    for (const struct mirror *it = home->region->mirrors; it; it = it->next) {
        struct region *region = it->place->region;
        if (region->space == space && it->start == start_of(builder, home) &&
            region->life.bytes >= tenon_span(&x->layout)) {
            return it->tensor == x ? it->place : add_place(builder, &x->layout, region);
        }
    }
    struct place *copy = add_temporary(builder, &x->layout, space);
    add_transfer(builder, copy, home, x, true);
    remember_mirror(builder, home, x, copy);
    return copy;
}

static void forget_mirrors(const struct builder *builder, const struct place *written) {
    for (struct mirror **it = &written->region->mirrors; *it;) {
        if (ranges_meet((*it)->start, (*it)->place->region->life.bytes, start_of(builder, written),
                        tenon_span(&written->operand))) {
            *it = (*it)->next;
        } else {
            it = &(*it)->next;
        }
    }
}

static bool must_stage(const struct builder *builder, const struct place *input,
                       const struct place *output, bool may_be_in_place) {
    if (input->region != output->region) {
        return false;
    }
    uint64_t input_start = start_of(builder, input);
    uint64_t output_start = start_of(builder, output);
    if (may_be_in_place && input_start == output_start &&
        tenon_same_layout(&input->operand, &output->operand)) {
        return false;
    }
    return ranges_meet(input_start, tenon_span(&input->operand), output_start,
                       tenon_span(&output->operand));
}

static const tenon_operand *const *place_inputs(struct builder *builder, const tenon_node *node,
                                                const struct place *output) {
    const tenon_operand **inputs = allocate(builder, node->input_count, sizeof *inputs);
    struct space *space = output->region->space;
    for (uint32_t i = 0; i < node->input_count && !builder->failed; i++) {
        const tenon_tensor *x = tensor_of(node->inputs[i]);
        struct place *input = x ? fetch(builder, x, space) : NULL;
        if (input && must_stage(builder, input, output, op_rule(node->op)->in_place >> i & 1)) {
            struct place *staged = add_temporary(builder, &x->layout, space);
            add_transfer(builder, staged, input, x, false);
            input = staged;
        }
        inputs[i] = input ? &input->operand : NULL;
    }
    return inputs;
}

/* Whether a node leaves some byte of its output's range as it was. */
static bool writes_partly(const tenon_node *node) {
    const tenon_operand *out = node->output;
    return (op_rule(node->op)->flags & OP_KEEPS_DESTINATION) ||
           tenon_span(out) !=
               (uint64_t)(tenon_row_bytes(out->type, out->shape[0]) * tenon_rows(out));
}

static void add_node(struct builder *builder, uint32_t n) {
    const tenon_node *node = &builder->planner->nodes[n];
    const struct device *device = device_for(builder->planner, n);
    const tenon_tensor *result = tensor_of(node->output);
    struct schedule *schedule = builder->schedule;

    struct place *home = home_place(builder, result, device->space);
    struct place *output = home;
    if (home && home->region->space != device->space) {
        output = writes_partly(node) ? fetch(builder, result, device->space)
                                     : add_temporary(builder, node->output, device->space);
    }
    struct step *step = allocate(builder, 1, sizeof *step);
    if (builder->failed || !output) {
        return;
    }
    step->device = device;
    step->bid = offers_for(builder->planner, n)[device->index].bid;
    step->node = *node;
    step->node.output = &output->operand;
    step->node.inputs = place_inputs(builder, node, output);
    if (builder->run_start < schedule->step_count &&
        schedule->steps[builder->run_start]->device != device) {
        builder->run_start = schedule->step_count;
    }
    add_step(builder, step, schedule->step_count);
    forget_mirrors(builder, home);
    if (output != home) {
        add_transfer(builder, home, output, result, false);
        remember_mirror(builder, home, result, output);
    }
}

tenon_status make_steps(struct planner *planner, struct schedule *schedule) {
    struct builder builder = {.planner = planner, .schedule = schedule};
    size_t most_steps = 0; /* each input may be fetched and staged; the output, fetched and sent */
    for (uint32_t n = 0; n < planner->node_count; n++) {
        most_steps += 2 * (size_t)planner->nodes[n].input_count + 3;
    }
    schedule->steps = allocate(&builder, most_steps, sizeof *schedule->steps);
    builder.regions = allocate(&builder, planner->owner_count, sizeof *builder.regions);
    builder.at_home = allocate(&builder, planner->graph->tensor_count, sizeof *builder.at_home);
    for (uint32_t n = 0; n < planner->node_count && !builder.failed; n++) {
        add_node(&builder, n);
    }
    return builder.failed ? OUT_OF_MEMORY(planner->error) : TENON_OK;
}
