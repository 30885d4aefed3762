/* The nodes that a GPU plugin claims: those of one projection kernel; or a node with the one that
 * it can fuse, and the other products of its columns, which share their conversion. */
#ifndef GPU_CLAIMS_H
#define GPU_CLAIMS_H

#include <tenon/plugin_claim.h>

/* As a claim table's `match`, for nodes that the device takes alone. */
uint32_t match_claim(const tenon_segment *claim, uint64_t *inner);
/* Takes from a claim's bid the launches and the traffic that fusing saves. */
void discount_claim(const tenon_segment *claim, double launch_nanoseconds,
                    double bytes_per_nanosecond, tenon_bid *bid);

/* A segment's claim lengths, or null from a host that has none. */
const uint32_t *claim_lengths_of(const tenon_segment *segment);
/* How many nodes from `first` on are left of its claim; at least 1. `lengths` may be null. */
uint32_t rest_of_claim(const uint32_t *lengths, uint32_t first, uint32_t count);

#endif
