/* A stand-in for libcuda.so.1, and with tests/hip for libamdhip64, that runs the kernels' source on
 * the CPU. It is for tests alone, and its timings mean nothing. Where NVIDIA's manuals leave a
 * freedom, it takes the awkward choice: work runs as late as it may, graph nodes and warps run out
 * of order, and new memory holds NaN.
 *
 * TENON_STAND_IN sets the first fields below, as in "cards=2,capability=75". A test that links the
 * library may set them directly. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <stdint.h>

extern struct stand_in {
    int64_t cards, capability; /* 75 for 7.5, or 0x90a for gfx90a */
    int64_t multiprocessors, megabytes;
    int64_t driver;      /* 12040 for CUDA or HIP 12.4 */
    int64_t integrated;  /* then half of its memory holds the page cache */
    int64_t wrong_wgmma; /* it leaves a term out of each sum */

    int64_t calls;        /* of functions that may run out of memory */
    int64_t failing_call; /* unless 0, that one does */
    int64_t is_lost;      /* as after a fault in a kernel: waiting for work fails */

    int64_t live_objects; /* allocations, streams, events, modules, graphs and retained contexts */
    int64_t pinned_bytes; /* ever allocated */
    int64_t launches, graph_launches, graph_nodes, graph_edges, early_edges, peer_copies;
    int64_t products; /* matrix instructions of each warp or wave */
} stand_in __attribute__((visibility("default")));

/* How many contexts this thread has pushed. */
int stand_in_context_depth(void) __attribute__((visibility("default")));
/* How often the kernels whose names start so have run. */
int64_t stand_in_runs(const char *prefix) __attribute__((visibility("default")));

#endif
