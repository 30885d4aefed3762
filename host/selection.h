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
    uint32_t rank; /* RANK_NEVER if refused */
    tenon_bid bid;
};

/* The device's rank for an op that is not pinned. */
uint32_t device_rank(const struct settings *settings, const struct device *device);

/* Fills one offer for each device. */
void collect_offers(const tenon_context *context, const tenon_node *node, struct offer *offers);

/* The devices of the best rank; none if all refuse. If `home` is not null, the best of the devices
 * that work there are preferred to all but a pin. */
uint64_t best_devices(const tenon_context *context, const struct offer *offers,
                      const struct space *home);

/* Fails if `chosen` is null, or is a fallback that the settings forbid. Warns of a costly one. */
tenon_status accept_choice(tenon_context *context, const tenon_node *node,
                           const struct offer *offers, const struct device *chosen,
                           tenon_error *error);

#endif
