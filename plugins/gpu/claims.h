/* The nodes that a GPU plugin claims: those that one kernel runs; or a node with the one that it
 * can fuse, and the other products of its columns, which share their conversion. */
#ifndef GPU_CLAIMS_H
#define GPU_CLAIMS_H

#include <tenon/plugin_claim.h>

extern const tenon_claim_table gpu_claim_table;

#endif
