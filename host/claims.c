#include "claims.h"

struct finder {
    struct survey *survey;
    const struct device *device;
    struct claim *found;
    uint32_t *touched; /* by owner: the latest growth whose nodes use it, unless it is constant */
    uint32_t growth_count;
};

/* A claim as it grows. The masks have a bit for each node from its first on. */
struct growth {
    struct surveyed_node **window;
    uint32_t count;
    uint64_t members;
    uint64_t ahead; /* others that the members need, and that will go before them */
    uint64_t inner;
};

static bool has(uint64_t mask, uint32_t bit) {
    return mask >> bit & 1;
}

static bool uses_result(const tenon_node *node, const tenon_node *writer) {
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_operand *x = node_operand(node, i);
        if (x && tenon_overlap(x, writer->output)) {
            return true;
        }
    }
    return false;
}

/* Whether the node at `at` must stay after or before one of those in `mask`. */
static bool is_tied(const struct growth *growth, uint32_t at, uint64_t mask) {
    const tenon_node *own = &growth->window[at]->node;
    for (; mask; mask &= mask - 1) {
        const tenon_node *other = &growth->window[__builtin_ctzll(mask)]->node;
        if (uses_result(own, other) || uses_result(other, own)) {
            return true;
        }
    }
    return false;
}

/* Adds to `ahead` what the node at `at` needs. Fails if one of those needs a member in turn. */
static bool clear_way(struct growth *growth, uint32_t at) {
    uint64_t needed = UINT64_C(1) << at;
    for (uint32_t i = at - 1; i > 0; i--) {
        if (!has(growth->members | growth->ahead, i) && is_tied(growth, i, needed)) {
            if (is_tied(growth, i, growth->members & ((UINT64_C(1) << i) - 1))) {
                return false;
            }
            needed |= UINT64_C(1) << i;
        }
    }
    growth->ahead |= needed ^ UINT64_C(1) << at;
    return true;
}

static bool is_touched(const struct finder *finder, const tenon_node *node) {
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const struct owner *owner = owner_of(node_operand(node, i));
        if (owner && finder->touched[owner->index] == finder->growth_count) {
            return true;
        }
    }
    return false;
}

static void touch(struct finder *finder, const tenon_node *node) {
    for (uint32_t i = 0; i <= node->input_count; i++) {
        const tenon_operand *x = node_operand(node, i);
        if (x && !(x->flags & TENON_OPERAND_CONSTANT)) {
            finder->touched[owner_of(x)->index] = finder->growth_count;
        }
    }
}

/* Whether the claim holds every reader of its inner results. */
static bool is_sealed(const tenon_segment *claim, uint64_t inner) {
    for (uint32_t n = 0; n < claim->node_count; n++) {
        const tenon_operand *result = claim->nodes[n]->output;
        if (!has(inner, n)) {
            continue;
        }
        uint32_t readers = 0;
        for (uint32_t later = n + 1; later < claim->node_count; later++) {
            const tenon_node *node = claim->nodes[later];
            for (uint32_t i = 0; i < node->input_count; i++) {
                readers += owner_of(node->inputs[i]) == owner_of(result);
            }
        }
        if (!(result->flags & TENON_OPERAND_INTERNAL) || readers != result->readers) {
            return false;
        }
    }
    return true;
}

static bool is_free(const struct finder *finder, const struct surveyed_node *it) {
    const struct offer *offer = &it->offers[finder->device->index];
    bool only_fuses = finder->device->claim.flags & TENON_CLAIM_FUSIONS;
    return (only_fuses ? offer->rank : offer->claim_rank) != RANK_NEVER && !offer->claim;
}

/* The longest whole claim that starts at a node, with its nodes in `nodes`; or one with none. */
static struct growth grow(struct finder *finder, uint32_t first, const tenon_node **nodes) {
    const struct device *device = finder->device;
    struct growth growth = {.window = finder->survey->nodes + first}, whole = growth;
    uint64_t reach = min_u64(TENON_CLAIM_REACH, finder->survey->node_count - first);
    finder->growth_count++;
    uint32_t answer = TENON_CLAIM_OPEN;
    for (uint32_t at = 0; at < reach && answer & TENON_CLAIM_OPEN; at++) {
        const struct surveyed_node *it = growth.window[at];
        if (at > 0 && !(is_touched(finder, &it->node) && is_free(finder, it) &&
                        it->graph == growth.window[0]->graph)) {
            continue;
        }
        nodes[growth.count] = &it->node;
        tenon_segment claim = {sizeof claim, growth.count + 1, nodes, NULL};
        uint64_t inner = 0;
        uint32_t given = device->claim.match(device->handle, &claim, &inner);
        if (at > 0 && !(given && clear_way(&growth, at))) {
            continue;
        }
        answer = given;
        growth.count++;
        growth.members |= UINT64_C(1) << at;
        growth.inner = inner;
        touch(finder, &it->node);
        whole = answer & TENON_CLAIM_WHOLE && is_sealed(&claim, inner) ? growth : whole;
    }
    return whole;
}

/* Leaves the window as the nodes ahead, the members, and the rest, each in its old order. */
static void gather(const struct growth *growth) {
    uint32_t length = 64 - (uint32_t)__builtin_clzll(growth->members), count = 0;
    uint32_t start = growth->window[0]->position;
    struct surveyed_node *old[TENON_CLAIM_REACH];
    memcpy(old, growth->window, length * sizeof *old);
    const uint64_t parts[] = {growth->ahead, growth->members, ~(growth->ahead | growth->members)};
    for (size_t part = 0; part < COUNT(parts); part++) {
        for (uint32_t i = 0; i < length; i++) {
            if (has(parts[part], i)) {
                old[i]->position = start + count;
                growth->window[count++] = old[i];
            }
        }
    }
}

/* Whether the device bids for it, at a precision that the settings allow. */
static bool ask_for_bid(const struct finder *finder, const struct growth *growth,
                        const tenon_node *const *nodes, tenon_bid *bid) {
    const struct device *device = finder->device;
    *bid = TENON_INIT(tenon_bid);
    uint32_t usual = UINT32_MAX;
    for (uint64_t left = growth->members; left; left &= left - 1) {
        const struct surveyed_node *it = growth->window[__builtin_ctzll(left)];
        const struct offer *offer = &it->offers[device->index];
        if (!offer->refusal) {
            add_bid(bid, &offer->bid);
        } else {
            usual = (uint32_t)min_u64(usual, usual_precision(&it->node));
        }
    }
    bid->precision = (uint32_t)min_u64(bid->precision ? bid->precision : usual, usual);
    usual = bid->precision;
    tenon_segment claim = {sizeof claim, growth->count, nodes, NULL};
    return !device->claim.query(device->handle, &claim, bid) &&
           (bid->precision ? bid->precision : usual) >= finder->survey->context->least_precision;
}

static tenon_status add_claim(struct finder *finder, const struct growth *growth, tenon_bid bid) {
    struct claim *claim = arena_array(&finder->survey->arena, 1,
                                      sizeof *claim + growth->count * sizeof *claim->members);
    if (!claim) {
        return OUT_OF_MEMORY(finder->survey->error);
    }
    *claim =
        (struct claim){bid, growth->inner, .device = finder->device->index, .next = finder->found};
    finder->found = claim;
    for (uint64_t left = growth->members; left; left &= left - 1) {
        struct surveyed_node *it = growth->window[__builtin_ctzll(left)];
        claim->members[claim->count++] = it;
        it->offers[claim->device].claim = claim;
    }
    gather(growth);
    return TENON_OK;
}

static tenon_status claim_for_device(struct finder *finder) {
    const tenon_node *nodes[TENON_CLAIM_REACH];
    for (uint32_t n = 0; n < finder->survey->node_count;) {
        struct growth growth = {0};
        if (is_free(finder, finder->survey->nodes[n])) {
            growth = grow(finder, n, nodes);
        }
        tenon_bid bid;
        if (growth.count && ask_for_bid(finder, &growth, nodes, &bid)) {
            TRY(add_claim(finder, &growth, bid)); /* and another node may now be here */
        } else {
            n++;
        }
    }
    return TENON_OK;
}

void withdraw_claim(const struct claim *claim) {
    for (uint32_t i = 0; i < claim->count; i++) {
        claim->members[i]->offers[claim->device].claim = NULL;
    }
}

/* Gathering one claim may have parted another's nodes. */
static void keep_consecutive(const struct survey *survey, struct claim *claims) {
    for (struct claim *it = claims; it; it = it->next) {
        it->first = it->members[0]->position;
        if (it->count > survey->node_count - it->first ||
            memcmp(it->members, survey->nodes + it->first, it->count * sizeof *it->members) != 0) {
            withdraw_claim(it);
        }
    }
}

tenon_status find_claims(struct survey *survey) {
    const tenon_context *context = survey->context;
    struct finder finder = {survey,
                            .touched = ARENA_NEW(&survey->arena, uint32_t, survey->owner_count)};
    if (!finder.touched) {
        return OUT_OF_MEMORY(survey->error);
    }
    /* Accelerators come last, so that their order stands. */
    for (int is_accelerator = 0; is_accelerator < 2; is_accelerator++) {
        for (uint32_t d = 0; d < context->device_count; d++) {
            finder.device = context->devices[d];
            if (finder.device->claim.match &&
                (finder.device->plugin->info.role == TENON_ROLE_ACCELERATOR) == is_accelerator) {
                TRY(claim_for_device(&finder));
            }
        }
    }
    keep_consecutive(survey, finder.found);
    return TENON_OK;
}
