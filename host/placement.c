/* Giving each node a device: the cheapest path through the nodes in order, where a path pays the
 * bids, the transfers and the latency of each change of device.
 *
 * What a transfer costs depends on where earlier nodes went, so only the best path to each (node,
 * device) is kept and asked. That is exact for a chain and close for graphs with short branches. */
#include "planner.h"

/* The best path that puts a node on a device. It has been on that device since `run_start`, and
 * came from `before`. */
struct path {
    uint64_t cost;
    uint32_t run_start;
    uint8_t before;
};

struct search {
    const struct planner *planner;
    struct path *paths;  /* a row of devices for each node */
    uint32_t *last_user; /* by owner: the latest node so far that uses it */
};

/* Keeps the search linear; a value from further back counts as being on the host. */
enum { MOST_RUNS_BACK = 32 };

static struct path *path_at(const struct search *search, uint32_t node, uint32_t device) {
    return &search->paths[(size_t)node * search->planner->context->device_count + device];
}

/* Where `earlier` runs on the path that puts `node` on `device`. */
static const struct space *space_on_path(const struct search *search, uint32_t node,
                                         uint32_t device, uint32_t earlier) {
    const tenon_context *context = search->planner->context;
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

/* A weight with no home will move once, which is free in the long run. Any other buffer is
 * written or read by the program, on the host, for every run. */
static const struct space *expected_home(const tenon_buffer *buffer, const struct space *user) {
    if (buffer->home) {
        return buffer->home;
    }
    return buffer_is_constant(buffer) ? user : &buffer->context->host;
}

static uint64_t transfer_cost(const struct search *search, uint32_t n, const struct space *space,
                              uint32_t previous_device) {
    const tenon_node *node = &search->planner->nodes[n];
    uint64_t cost = 0;
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_operand *x = node_operand(node, i);
        const struct owner *owner = owner_for(search->planner, x);
        if (!owner) {
            continue;
        }
        bool used_before = owner->life.first < n;
        if (used_before && i < node->input_count &&
            space_on_path(search, n - 1, previous_device, search->last_user[owner->index]) ==
                space) {
            continue; /* it has been brought here already */
        }
        const struct space *home = space;
        if (owner->buffer) {
            home = expected_home(owner->buffer, space);
        } else if (used_before) {
            home = space_on_path(search, n - 1, previous_device, owner->life.first);
        }
        cost = add_saturating(cost, space_copy_nanoseconds(space, home, tenon_span(x)));
    }
    return cost;
}

static uint64_t switch_cost(const struct device *from, const struct device *to) {
    return from == to ? 0
                      : add_saturating(from ? from->traits.switch_nanoseconds : 0,
                                       to ? to->traits.switch_nanoseconds : 0);
}

static void extend_paths(const struct search *search, uint32_t n, uint32_t d, uint64_t previous) {
    struct device *const *devices = search->planner->context->devices;
    uint64_t bid = offers_for(search->planner, n)[d].bid.nanoseconds;
    struct path *best = path_at(search, n, d);
    for (uint64_t left = previous; left; left &= left - 1) {
        uint32_t p = (uint32_t)__builtin_ctzll(left);
        struct path path = n ? *path_at(search, n - 1, p) : (struct path){0};
        path.cost = add_saturating(add_saturating(path.cost, bid),
                                   switch_cost(n ? devices[p] : NULL, devices[d]));
        if (search->planner->context->space_count > 1) {
            path.cost = add_saturating(path.cost, transfer_cost(search, n, devices[d]->space, p));
        }
        if (p != d) {
            path.run_start = n;
            path.before = (uint8_t)p;
        }
        if (left == previous || path.cost < best->cost || (path.cost == best->cost && p == d)) {
            *best = path;
        }
    }
}

/* A node follows the largest of its buffers that a group has placed. */
static const struct space *group_home(const struct planner *planner, const tenon_node *node) {
    const tenon_buffer *largest = NULL;
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const struct owner *owner = owner_for(planner, node_operand(node, i));
        const tenon_buffer *buffer = owner ? owner->buffer : NULL;
        if (buffer && buffer->config.group &&
            (!largest || buffer->config.bytes > largest->config.bytes)) {
            largest = buffer;
        }
    }
    return largest ? largest->home : NULL;
}

static void trace_back(const struct search *search, uint64_t last_devices) {
    const struct planner *planner = search->planner;
    uint32_t device = 0;
    uint64_t best = UINT64_MAX;
    for (uint64_t left = last_devices; left; left &= left - 1) {
        uint32_t d = (uint32_t)__builtin_ctzll(left);
        uint64_t cost = add_saturating(path_at(search, planner->node_count - 1, d)->cost,
                                       switch_cost(planner->context->devices[d], NULL));
        if (left == last_devices || cost < best) {
            best = cost;
            device = d;
        }
    }
    for (uint32_t end = planner->node_count; end > 0;) {
        const struct path *path = path_at(search, end - 1, device);
        memset(planner->chosen + path->run_start, (int)device, end - path->run_start);
        end = path->run_start;
        device = path->before;
    }
}

tenon_status place_nodes(struct planner *planner) {
    tenon_context *context = planner->context;
    struct search search = {planner,
                            ARENA_NEW(&planner->arena, struct path,
                                      (size_t)planner->node_count * context->device_count),
                            ARENA_NEW(&planner->arena, uint32_t, planner->owner_count)};
    if (!search.paths || !search.last_user) {
        return OUT_OF_MEMORY(planner->error);
    }
    uint64_t previous = 1; /* any one device stands for the start */
    for (uint32_t n = 0; n < planner->node_count; n++) {
        const tenon_node *node = &planner->nodes[n];
        const struct offer *offers = offers_for(planner, n);
        uint64_t devices = best_devices(context, offers, group_home(planner, node));
        /* They are all of one rank, so the first speaks for them. */
        TRY(accept_choice(context, node, offers,
                          devices ? context->devices[__builtin_ctzll(devices)] : NULL,
                          planner->error));
        for (uint64_t left = devices; left; left &= left - 1) {
            extend_paths(&search, n, (uint32_t)__builtin_ctzll(left), previous);
        }
        for (uint32_t i = 0; i <= node->input_count; i++) {
            const struct owner *owner = owner_for(planner, node_operand(node, i));
            if (owner) {
                search.last_user[owner->index] = n;
            }
        }
        previous = devices;
    }
    if (planner->node_count) {
        trace_back(&search, previous);
    }
    return TENON_OK;
}
