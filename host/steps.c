#include "steps.h"

#include "op_rules.h"

/* A current copy of part of a region, in another space. */
struct mirror {
    struct mirror *next;
    const tenon_operand *use;
    struct place *place;
};

struct step_list {
    struct step *first, **end;
};

struct builder {
    const struct survey *survey;
    struct schedule *schedule;
    struct region *regions; /* by owner */

    /* Steps in their order: those that are settled, the latest nodes that are all on one device,
     * the transfers that the claim in hand waits for, its nodes, and those that follow it. */
    struct step_list done, run, before, claim, after;
    uint64_t hoisted_bytes; /* ahead of that run */

    uint32_t first, node; /* of the claim in hand: its first node, and the one being added */
    bool is_cut;          /* by a transfer between its nodes */
    bool failed;          /* out of memory; nothing is added once it is set */
};

/* Small transfers go ahead of the run of nodes that they would cut in two. Past a limit they stay,
 * or all of them would need scratch memory at once; so do matrices that are streamed. Only a
 * region's latest mirrors are kept. */
enum { MOST_HOISTED_BYTES = 16 << 20, LARGEST_HOISTED_WEIGHT = 32 << 10, MOST_MIRRORS = 64 };

static void append(struct step_list *list, struct step *step) {
    *(list->first ? list->end : &list->first) = step;
    list->end = &step->next;
}

static void splice(struct step_list *to, struct step_list *from) {
    if (from->first) {
        append(to, from->first);
        to->end = from->end;
        from->first = NULL;
    }
}

static void *allocate(struct builder *builder, size_t count, size_t size) {
    void *memory = arena_array(&builder->schedule->arena, count, size);
    builder->failed |= !memory;
    return memory;
}

static struct place *add_place(struct builder *builder, const tenon_operand *x,
                               struct region *region) {
    struct place *place = region ? allocate(builder, 1, sizeof *place) : NULL;
    if (place) {
        place->traced = *(const struct traced_operand *)x;
        place->traced.operand.flags = place->traced.operand.readers = 0;
        place->region = region;
        if (region->buffer) {
            place->lasting = use_of(x)->tensor->storage;
        }
        place->next = builder->schedule->places;
        builder->schedule->places = place;
    }
    return place;
}

/* For the whole of the operand's storage. */
static struct place *add_place_within(struct builder *builder, const tenon_operand *x,
                                      struct region *region) {
    struct place *place = add_place(builder, x, region);
    if (place) {
        place->offset = use_of(x)->offset;
    }
    return place;
}

static struct region *add_region(struct builder *builder, struct region region) {
    struct region *added = allocate(builder, 1, sizeof *added);
    return added ? memcpy(added, &region, sizeof region) : NULL;
}

static struct place *add_temporary(struct builder *builder, const tenon_operand *x,
                                   struct space *space) {
    return add_place(
        builder, x,
        add_region(builder, (struct region){.life.bytes = tenon_span(x), .space = space}));
}

static struct place *home_place(struct builder *builder, const tenon_operand *x,
                                struct space *first_user) {
    struct use *use = use_of(x);
    if (use->round != builder->survey->round) {
        use->round = builder->survey->round;
        const struct owner *owner = owner_of(x);
        struct region *region = &builder->regions[owner->index];
        if (!region->space) {
            region->buffer = owner->buffer;
            region->space = owner->buffer ? owner->buffer->home : first_user;
            region->life.bytes = owner->life.bytes;
        }
        use->home = add_place_within(builder, x, region);
    }
    return use->home;
}

/* Where a constant is best read from: the copy in this space, the memory that it wraps, or home. */
static struct place *nearest_place(struct builder *builder, const tenon_operand *x,
                                   struct space *space) {
    tenon_buffer *buffer = buffer_of(x);
    if (!(x->flags & TENON_OPERAND_CONSTANT) || buffer->home == space) {
        return home_place(builder, x, space);
    }
    struct region region = {.space = space, .buffer = buffer_copy_in(buffer, space)};
    if (!region.buffer && buffer->config.memory) {
        region = (struct region){.space = &buffer->context->host, buffer, .is_original = true};
    }
    return region.buffer ? add_place_within(builder, x, add_region(builder, region))
                         : home_place(builder, x, space);
}

static void note_reading(struct builder *builder, const struct step *step, uint32_t input,
                         const tenon_operand *x, const struct place *place) {
    if (place->traced.weight && place->lasting && !place->region->is_original) {
        struct reading *reading = allocate(builder, 1, sizeof *reading);
        if (reading) {
            *reading =
                (struct reading){builder->schedule->readings, step, input, owner_of(x)->index};
            builder->schedule->readings = reading;
        }
    }
}

static struct step *make_transfer(struct builder *builder, struct place *to, struct place *from,
                                  const tenon_operand *x) {
    struct step *step = allocate(builder, 1, sizeof *step);
    const tenon_operand **input = allocate(builder, 1, sizeof *input);
    if (builder->failed || tenon_span(x) == 0) {
        return NULL;
    }
    *input = &from->traced.operand;
    step->node = (tenon_node){.name = tensor_name(use_of(x)->tensor),
                              .output = &to->traced.operand,
                              .inputs = input,
                              .input_count = 1};
    step->bid.nanoseconds =
        space_copy_nanoseconds(to->region->space, from->region->space, tenon_span(x));
    note_reading(builder, step, 0, x, from);
    builder->schedule->step_count++;
    return step;
}

/* Adds a transfer that the node in hand waits for. */
static void bring(struct builder *builder, struct place *to, struct place *from,
                  const tenon_operand *x, bool may_hoist) {
    struct step *step = make_transfer(builder, to, from, x);
    if (!step) {
        return;
    }
    for (uint32_t n = builder->first; n < builder->node; n++) {
        builder->is_cut |= tenon_overlap(x, builder->survey->nodes[n]->node.output);
    }
    /* The run cannot have written the source if it works in the target's space. */
    bool hoists = may_hoist && builder->run.first && !builder->before.first &&
                  builder->run.first->device->space == to->region->space &&
                  tenon_span(x) <= MOST_HOISTED_BYTES - builder->hoisted_bytes;
    builder->hoisted_bytes += hoists ? tenon_span(x) : 0;
    append(hoists ? &builder->done : &builder->before, step);
}

static struct mirror **mirrors_of(const struct builder *builder, const tenon_operand *x) {
    return &builder->regions[owner_of(x)->index].mirrors;
}

static void remember_mirror(struct builder *builder, const tenon_operand *x, struct place *copy) {
    struct mirror *mirror = allocate(builder, 1, sizeof *mirror);
    if (!builder->failed) {
        *mirror = (struct mirror){*mirrors_of(builder, x), x, copy};
        *mirrors_of(builder, x) = mirror;
        for (int kept = 1; mirror && kept < MOST_MIRRORS; kept++) {
            mirror = mirror->next;
        }
        if (mirror) {
            mirror->next = NULL;
        }
    }
}

/* The operand's current values in `space`. */
static struct place *fetch(struct builder *builder, const tenon_operand *x, struct space *space) {
    struct place *source = nearest_place(builder, x, space);
    if (!source || source->region->space == space) {
        return source;
    }
    for (const struct mirror *it = *mirrors_of(builder, x); it; it = it->next) {
        struct region *region = it->place->region;
        if (region->space == space && it->use->offset == x->offset &&
            region->life.bytes >= tenon_span(x)) {
            return it->use == x ? it->place : add_place(builder, x, region);
        }
    }
    struct place *copy = add_temporary(builder, x, space);
    bring(builder, copy, source, x,
          !(x->flags & TENON_OPERAND_CONSTANT) || tenon_span(x) <= LARGEST_HOISTED_WEIGHT);
    remember_mirror(builder, x, copy);
    return copy;
}

static void forget_mirrors(const struct builder *builder, const tenon_operand *written) {
    for (struct mirror **it = mirrors_of(builder, written); *it;) {
        if (ranges_meet((*it)->use->offset, (*it)->place->region->life.bytes, written->offset,
                        tenon_span(written))) {
            *it = (*it)->next;
        } else {
            it = &(*it)->next;
        }
    }
}

/* For an input that is in the same region as the output. */
static bool must_stage(const tenon_node *node, uint32_t input) {
    const tenon_operand *x = node->inputs[input], *out = node->output;
    if (op_rule(node->op)->in_place >> input & 1 && x->offset == out->offset &&
        tenon_same_layout(x, out)) {
        return false;
    }
    return ranges_meet(x->offset, tenon_span(x), out->offset, tenon_span(out));
}

static const tenon_operand *const *place_inputs(struct builder *builder, const tenon_node *node,
                                                const struct step *step,
                                                const struct place *output) {
    const tenon_operand **inputs = allocate(builder, node->input_count, sizeof *inputs);
    struct space *space = output->region->space;
    for (uint32_t i = 0; i < node->input_count && !builder->failed; i++) {
        const tenon_operand *x = node->inputs[i];
        struct place *input = x ? fetch(builder, x, space) : NULL;
        if (input && input->region == output->region && must_stage(node, i)) {
            struct place *staged = add_temporary(builder, x, space);
            bring(builder, staged, input, x, false);
            input = staged;
        }
        if (input) {
            inputs[i] = &input->traced.operand;
            note_reading(builder, step, i, x, input);
        }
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

static void describe_step(struct step *step, const struct surveyed_node *it, uint32_t n,
                          const struct choice *choice) {
    const struct claim *claim = choice->claim;
    step->device = choice->device;
    step->node_index = it->index;
    step->bid = claim ? claim->bid : it->offers[choice->device->index].bid;
    step->claim_length = !claim ? 1 : claim->first == n ? claim->count : 0;
    if (claim) {
        step->bid.nanoseconds = claim->bid.nanoseconds / claim->count +
                                (claim->first == n ? claim->bid.nanoseconds % claim->count : 0);
        step->bid.first_nanoseconds *= claim->first == n;
    }
}

static void add_node(struct builder *builder, const struct choice *choice) {
    const struct surveyed_node *it = builder->survey->nodes[builder->node];
    const tenon_operand *result = it->node.output;
    struct space *space = choice->device->space;

    struct place *home = home_place(builder, result, space);
    struct place *output = home;
    if (home && home->region->space != space) {
        output = writes_partly(&it->node) ? fetch(builder, result, space)
                                          : add_temporary(builder, result, space);
    }
    struct step *step = allocate(builder, 1, sizeof *step);
    if (builder->failed || !output) {
        return;
    }
    output->region->is_inner =
        choice->claim && choice->claim->inner >> (builder->node - builder->first) & 1;
    describe_step(step, it, builder->node, choice);
    step->node = it->node;
    step->node.output = &output->traced.operand;
    step->node.inputs = place_inputs(builder, &it->node, step, output);
    append(&builder->claim, step);
    builder->schedule->step_count++;
    forget_mirrors(builder, result);
    if (output != home) {
        struct step *back = make_transfer(builder, home, output, result);
        if (back) {
            append(&builder->after, back);
        }
        remember_mirror(builder, result, output);
    }
}

static void end_run(struct builder *builder, struct step_list *transfers) {
    splice(&builder->done, &builder->run);
    splice(&builder->done, transfers);
    builder->hoisted_bytes = 0;
}

/* Adds a claim, or a node that runs alone. */
static void add_nodes(struct builder *builder, const struct choice *choice) {
    uint32_t end = builder->first + (choice->claim ? choice->claim->count : 1);
    builder->is_cut = false;
    for (builder->node = builder->first; builder->node < end && !builder->failed; builder->node++) {
        add_node(builder, choice);
    }
    if (builder->before.first ||
        (builder->run.first && builder->run.first->device != choice->device)) {
        end_run(builder, &builder->before);
    }
    splice(&builder->run, &builder->claim);
    if (builder->after.first) {
        end_run(builder, &builder->after);
    }
    builder->first = end;
}

tenon_status make_steps(const struct survey *survey, const tenon_graph *graph,
                        const struct choice *choices, struct schedule *schedule) {
    struct builder builder = {.survey = survey, .schedule = schedule};
    builder.regions = allocate(&builder, survey->owner_count, sizeof *builder.regions);
    schedule->anchors = allocate(&builder, graph->storage_count, sizeof *schedule->anchors);
    bool any_cut = false;
    while (builder.first < survey->node_count && !builder.failed) {
        const struct choice *choice = &choices[builder.first];
        add_nodes(&builder, choice);
        if (builder.is_cut) {
            withdraw_claim(choice->claim);
            any_cut = true;
        }
    }
    end_run(&builder, &builder.after);
    schedule->steps = allocate(&builder, schedule->step_count, sizeof *schedule->steps);
    schedule->step_count = 0;
    for (struct step *step = builder.done.first; step && !builder.failed; step = step->next) {
        schedule->steps[schedule->step_count++] = step;
    }
    return builder.failed ? OUT_OF_MEMORY(survey->error) : any_cut ? PLACE_AGAIN : TENON_OK;
}
