/* Which devices may run a node: their answers, ranked by TENON_OPS, TENON_BACKEND and role. */
#ifndef HOST_SELECTION_H
#define HOST_SELECTION_H

#include "context.h"

/* The lowest rank that accepts a node gets it; cost decides only inside a rank. */
enum {
    RANK_PINNED = 0,
    RANK_LISTED = 1 << 28, /* plus its place in the list; with no list, all that compete on cost */
    RANK_CPU_FALLBACK = 2 << 28,
    RANK_REFERENCE_FALLBACK = 3 << 28,
    RANK_NEVER = 4 << 28
};

struct offer {
    const char *refusal;
    uint32_t rank;       /* RANK_NEVER if refused */
    uint32_t claim_rank; /* inside a claim; RANK_NEVER if the device may not see the node */
    tenon_bid bid;       /* its precision is set */
    struct claim *claim; /* of this device, that holds the node; or null */
};

/* Alone or in its claim. */
static inline uint32_t offer_rank(const struct offer *offer) {
    return offer->claim ? offer->claim_rank : offer->rank;
}

/* What a bid that states no precision stands for. */
uint32_t usual_precision(const tenon_node *node);
/* Makes `sum` the bid for its nodes and then those of `part`. */
void add_bid(tenon_bid *sum, const tenon_bid *part);

/* A role does not cover a software device. */
bool selects(const struct selector *selector, const struct device *device);
/* The device's rank for an op that is not pinned. */
uint32_t device_rank(const struct settings *settings, const struct device *device);

/* Fills one offer for each device. */
void collect_offers(const tenon_context *context, const tenon_node *node, struct offer *offers);

/* Those of the devices in `able` that have the best rank. The best of those in `near`, which work
 * where the node's weights or cache are, are preferred to all but a pin. */
uint64_t best_devices(const struct offer *offers, uint64_t able, uint64_t near);
/* The devices that take the node alone, or else also in a claim. */
uint64_t able_devices(const tenon_context *context, const struct offer *offers, bool in_claims);

/* Fails if `chosen` is null, or is a fallback that the settings forbid. Warns of a costly one. */
tenon_status accept_choice(tenon_context *context, const tenon_node *node,
                           const struct offer *offers, const struct device *chosen,
                           tenon_error *error);

#endif
