/* The optional table of a device that takes runs of nodes whole: to fuse, record or compile. */
#ifndef TENON_PLUGIN_SEGMENT_H
#define TENON_PLUGIN_SEGMENT_H

#include <tenon/plugin.h>

#define TENON_EXTENSION_SEGMENT "tenon.segment"

/* The nodes and operands last until `release`. Between launches the host may change an operand's
 * `memory` and `offset`, but never which operands overlap a written one. */
typedef struct tenon_segment {
    uint32_t size;
    uint32_t node_count;
    const tenon_node *const *nodes; /* results must be as if they ran in this order */

    /* 1.1: check `size` first. For each node, how many nodes from it on are one of the device's
     * claims: 1 for a node that runs alone, and 0 inside a claim. Null in a claim itself. */
    const uint32_t *claim_lengths;
} tenon_segment;

/* A prepared segment is used by one thread at a time. */
typedef struct tenon_segment_table {
    uint32_t size;

    /* Called for every plan, perhaps for every token, so leave costly recording to the second
     * `run`. `bid` arrives with the largest workspaces of the nodes' bids, and may be changed.
     * TENON_UNSUPPORTED has the nodes planned on other devices. */
    tenon_status (*prepare)(void *device, const tenon_segment *segment, tenon_bid *bid,
                            void **prepared, tenon_error *error);
    /* As the plugin's `run`, for all the nodes; its message names the node. */
    tenon_status (*run)(void *device, void *prepared, const tenon_launch *launch,
                        tenon_error *error);
    /* None of its work is still queued. */
    void (*release)(void *device, void *prepared);
} tenon_segment_table;

#endif
