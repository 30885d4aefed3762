/* Giving each node a device, alone or in one of the device's claims. */
#ifndef HOST_PLACEMENT_H
#define HOST_PLACEMENT_H

#include "candidates.h"
#include "claims.h"

struct choice {
    const struct device *device;
    const struct claim *claim; /* or null */
    bool uses_copies;          /* of constants that live elsewhere, where it may */
};

/* Fills a choice for each node. `may_stream` is as for find_candidates. */
tenon_status place_nodes(struct survey *survey, const struct room *room, uint64_t may_stream,
                         struct choice *choices);

#endif
