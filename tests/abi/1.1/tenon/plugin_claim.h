/* 1.1. The optional table of a device that runs several nodes as one, with one bid: a fused kernel,
 * or a block that an accelerator takes whole or not at all. It needs a segment table.
 *
 * Before it places a graph, the host grows a claim from each node that is in none of the device's
 * yet. It adds the later nodes that read or write the storage of any of the claim's operands that
 * is not constant, one at a time and in the graph's order, and asks `match` about each. It keeps
 * the longest whole claim, and moves its nodes together. So it does not matter what the application
 * put between them, and `query` may refuse each of them alone. */
#ifndef TENON_PLUGIN_CLAIM_H
#define TENON_PLUGIN_CLAIM_H

#include <tenon/plugin_segment.h>

#define TENON_EXTENSION_CLAIM "tenon.claim"

/* A claim's nodes lie among this many consecutive nodes of the graph. */
#define TENON_CLAIM_REACH 64

enum {
    TENON_CLAIM_WHOLE = 1, /* the device runs these nodes as one */
    TENON_CLAIM_OPEN = 2   /* it may take more */
};

/* Its claims hold only nodes that the plugin's `query` accepts, so it is asked about no others. */
enum { TENON_CLAIM_FUSIONS = 1 };

/* Here operands have no storage yet. Their `memory` only tells one storage from another, so that
 * tenon_overlap works; TENON_OPERAND_INTERNAL marks a transient that one node writes, with its
 * `readers` in the whole graph; and TENON_OPERAND_CONSTANT is set. Nothing outlasts the call.
 * Several threads may call at once, for every plan: be cheap, and compile nothing. */
typedef struct tenon_claim_table {
    uint32_t size;

    /* TENON_CLAIM_* flags, or 0 to turn the last node down; the others have passed before. With
     * WHOLE it sets bit i of `*inner` if it may leave node i's result unwritten, and the host makes
     * sure that nothing else reads those. No other operand of the claim gives its scratch memory to
     * another while the claim runs. */
    uint32_t (*match)(void *device, const tenon_segment *claim, uint64_t *inner);
    /* As the plugin's `query`, for a whole claim. `bid` arrives as the sum of the device's bids for
     * the nodes that it takes alone, with their largest workspaces and lowest precision. */
    const char *(*query)(void *device, const tenon_segment *claim, tenon_bid *bid);
    uint32_t flags; /* TENON_CLAIM_FUSIONS or 0 */
} tenon_claim_table;

#endif
