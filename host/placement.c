/* The cheapest path through the nodes in order, where a path pays the bids, the transfers and the
 * latency of each change of device. A claim is one step over several nodes.
 *
 * What a transfer costs depends on where earlier nodes went, so only the best path to each (node,
 * device) is kept and asked. That is exact for a chain and close for graphs with short branches. */
#include "placement.h"

/* The best path that ends with a node on a device. It has been on that device since `run_start`,
 * and came from `before`. */
struct path {
    uint64_t cost;
    uint32_t misses; /* nodes on a worse rank than a claim offers; they count before any cost */
    uint32_t run_start;
    uint8_t before;
    bool is_reached, ends_claim;
};

struct sighting {
    uint32_t last_user; /* the latest node so far that uses it */
    uint32_t step;      /* the latest that was charged for it */
};

struct search {
    const struct survey *survey;
    const struct room *room;
    struct candidates *candidates; /* by node */
    struct path *paths;            /* a row of devices for each node */
    struct sighting *sightings;    /* by owner */
    uint32_t step_count;
};

/* Nodes that might run on a device, after the best path that ends on `previous`. */
struct stride {
    uint32_t first, count;
    const struct device *device;
    uint32_t previous;
};

/* Keeps the search linear; a value from further back counts as being on the host. */
enum { MOST_RUNS_BACK = 32 };

static struct path *path_at(const struct search *search, uint32_t node, uint32_t device) {
    return &search->paths[(size_t)node * search->survey->context->device_count + device];
}

/* Where `earlier` runs on the path before the stride. */
static const struct space *space_on_path(const struct search *search, const struct stride *stride,
                                         uint32_t earlier) {
    const tenon_context *context = search->survey->context;
    uint32_t node = stride->first - 1, device = stride->previous;
    for (int runs = 0; runs < MOST_RUNS_BACK; runs++) {
        const struct path *path = path_at(search, node, device);
        if (earlier >= path->run_start) {
            return context->devices[device]->space;
        }
        node = path->run_start - 1;
        device = path->before;
    }
    return &context->host;
}

/* A weight with no home, or with leave to be copied, will move once, which is free in the long run.
 * Any other buffer is written or read by the program, on the host, for every run. */
static const struct space *expected_home(const struct search *search, const tenon_buffer *buffer,
                                         const struct device *user, uint32_t n) {
    if (!buffer->home) {
        return buffer_is_constant(buffer) ? user->space : &buffer->context->host;
    }
    bool is_copied =
        search->candidates[n].copied & device_bit(user) && may_copy(search->room, buffer, user);
    return is_copied ? user->space : buffer->home;
}

static uint64_t transfer_cost(struct search *search, const struct stride *stride, uint32_t n) {
    const tenon_node *node = &search->survey->nodes[n]->node;
    const struct space *space = stride->device->space;
    uint64_t cost = 0;
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_operand *x = node_operand(node, i);
        const struct owner *owner = owner_of(x);
        if (!owner) {
            continue;
        }
        struct sighting *seen = &search->sightings[owner->index];
        bool used_before = owner->life.first < stride->first;
        bool is_here = i < node->input_count &&
                       ((n > stride->first && seen->step == search->step_count) ||
                        (used_before && space_on_path(search, stride, seen->last_user) == space));
        seen->step = search->step_count;
        if (is_here) {
            continue;
        }
        const struct space *home = space;
        if (owner->buffer) {
            home = expected_home(search, owner->buffer, stride->device, n);
        } else if (used_before) {
            home = space_on_path(search, stride, owner->life.first);
        }
        cost = add_saturating(cost, space_copy_nanoseconds(space, home, tenon_span(x)));
    }
    return cost;
}

/* `from` is null at the start. */
static uint64_t switch_cost(const struct device *from, const struct device *to) {
    return from == to ? 0
                      : add_saturating(from ? from->traits.switch_nanoseconds : 0,
                                       to->traits.switch_nanoseconds);
}

static bool is_better(const struct path *path, const struct path *other, bool wins_ties) {
    if (!other->is_reached || path->misses != other->misses) {
        return !other->is_reached || path->misses < other->misses;
    }
    return path->cost < other->cost || (path->cost == other->cost && wins_ties);
}

static void take_stride(struct search *search, const struct stride *stride, const tenon_bid *bid,
                        bool is_claim) {
    const struct survey *survey = search->survey;
    const struct device *device = stride->device;
    uint32_t first = stride->first, end = first + stride->count;
    struct path path = first ? *path_at(search, first - 1, stride->previous) : (struct path){0};
    const struct device *previous = first ? survey->context->devices[stride->previous] : NULL;
    uint64_t own = add_saturating(bid->nanoseconds,
                                  bid->first_nanoseconds / survey->nodes[first]->graph->usage.runs);
    path.cost = add_saturating(add_saturating(path.cost, own), switch_cost(previous, device));
    search->step_count++;
    for (uint32_t n = first; n < end; n++) {
        path.misses += !(search->candidates[n].best & device_bit(device));
        if (survey->context->space_count > 1) {
            path.cost = add_saturating(path.cost, transfer_cost(search, stride, n));
        }
    }
    if (first == 0 || stride->previous != device->index) {
        path.run_start = first;
        path.before = (uint8_t)stride->previous;
    }
    path.is_reached = true;
    path.ends_claim = is_claim;
    struct path *best = path_at(search, end - 1, device->index);
    if (is_better(&path, best, path.run_start != first && is_claim == best->ends_claim)) {
        *best = path;
    }
}

/* Whether no node of the claim has a better place alone. */
static bool may_take(const struct search *search, const struct claim *claim) {
    for (uint32_t n = claim->first; n < claim->first + claim->count; n++) {
        const struct candidates *own = &search->candidates[n];
        if (own->alone & own->best && !(own->best >> claim->device & 1)) {
            return false;
        }
    }
    return true;
}

static void extend_paths(struct search *search, uint32_t n, uint32_t previous) {
    const tenon_context *context = search->survey->context;
    for (uint32_t d = 0; d < context->device_count; d++) {
        const struct offer *offer = &search->survey->nodes[n]->offers[d];
        struct stride stride = {n, 1, context->devices[d], previous};
        if (offer->claim && offer->claim->first == n && may_take(search, offer->claim)) {
            stride.count = offer->claim->count;
            take_stride(search, &stride, &offer->claim->bid, true);
        }
        if (search->candidates[n].alone >> d & 1) {
            stride.count = 1;
            take_stride(search, &stride, &offer->bid, false);
        }
    }
}

static void trace_back(const struct search *search, struct choice *choices) {
    const struct survey *survey = search->survey;
    uint32_t device = 0;
    struct path best = {0};
    for (uint32_t d = 0; d < survey->context->device_count; d++) {
        struct path path = *path_at(search, survey->node_count - 1, d);
        path.cost =
            add_saturating(path.cost, survey->context->devices[d]->traits.switch_nanoseconds);
        if (path.is_reached && is_better(&path, &best, false)) {
            best = path;
            device = d;
        }
    }
    for (uint32_t end = survey->node_count; end > 0;) {
        const struct path *path = path_at(search, end - 1, device);
        const struct claim *claim =
            path->ends_claim ? survey->nodes[end - 1]->offers[device].claim : NULL;
        for (uint32_t first = claim ? claim->first : end - 1; end > first; end--) {
            choices[end - 1] = (struct choice){survey->context->devices[device], claim,
                                               search->candidates[end - 1].copied >> device & 1};
        }
        device = end == path->run_start ? path->before : device;
    }
}

/* Gives how many of the first nodes some path gets through. */
static uint32_t sweep(struct search *search, uint64_t may_stream) {
    const struct survey *survey = search->survey;
    uint32_t reached = 0;
    for (uint32_t n = 0, known = 0; n < survey->node_count; n++) {
        for (; known < survey->node_count && known < n + TENON_CLAIM_REACH; known++) {
            search->candidates[known] =
                find_candidates(search->room, survey->nodes[known], may_stream);
        }
        for (uint32_t p = 0; p < survey->context->device_count; p++) {
            if (n ? path_at(search, n - 1, p)->is_reached : p == 0) {
                extend_paths(search, n, p);
            }
        }
        for (uint32_t d = 0; d < survey->context->device_count; d++) {
            reached = path_at(search, n, d)->is_reached ? n + 1 : reached;
        }
        const tenon_node *node = &survey->nodes[n]->node;
        for (uint32_t i = 0; i <= node->input_count && survey->context->space_count > 1; i++) {
            const struct owner *owner = owner_of(node_operand(node, i));
            if (owner) {
                search->sightings[owner->index].last_user = n;
            }
        }
    }
    return reached;
}

static tenon_status choose(struct search *search, uint64_t may_stream, struct choice *choices) {
    const struct survey *survey = search->survey;
    uint32_t reached = sweep(search, may_stream);
    if (reached < survey->node_count) {
        const struct surveyed_node *stuck = survey->nodes[reached];
        return accept_choice(survey->context, &stuck->node, stuck->offers, NULL, survey->error);
    }
    trace_back(search, choices);
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const struct surveyed_node *it = survey->nodes[n];
        if (!survey->context->settings.pins && choices[n].device->rank < RANK_CPU_FALLBACK) {
            continue;
        }
        TRY(accept_choice(survey->context, &it->node, it->offers, choices[n].device,
                          survey->error));
    }
    return TENON_OK;
}

tenon_status place_nodes(struct survey *survey, const struct room *room, uint64_t may_stream,
                         struct choice *choices) {
    size_t nodes = survey->node_count;
    struct arena arena = {0};
    struct search search = {survey, room, ARENA_NEW(&arena, struct candidates, nodes),
                            ARENA_NEW(&arena, struct path, nodes * survey->context->device_count),
                            .sightings = ARENA_NEW(&arena, struct sighting, survey->owner_count)};
    tenon_status status = TENON_OK;
    if (!search.candidates || !search.paths || !search.sightings) {
        status = OUT_OF_MEMORY(survey->error);
    } else if (nodes) {
        status = choose(&search, may_stream, choices);
    }
    arena_free(&arena);
    return status;
}
