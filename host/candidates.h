/* Which devices may have a node, given where its weights and cache are. */
#ifndef HOST_CANDIDATES_H
#define HOST_CANDIDATES_H

#include "room.h"

struct candidates {
    uint64_t alone;  /* the best of those that take it alone */
    uint64_t best;   /* the best of all, claims counted; any other is a last resort */
    uint64_t copied; /* those that may use their own copy of a constant that lives elsewhere */
};

/* `may_stream` holds the devices that may be sent weights from the host in every run, by choice. */
struct candidates find_candidates(const struct room *room, const struct surveyed_node *it,
                                  uint64_t may_stream);
/* Whether the buffer has a copy in the device's space, or may be given one. */
bool may_copy(const struct room *room, const tenon_buffer *buffer, const struct device *device);

#endif
