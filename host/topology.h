/* Where a context's threads run, and on which NUMA nodes its weights live. A CPU plugin gives
 * thread i the ith share of a weight's rows, so threads and rows go to the nodes in the same order.
 */
#ifndef HOST_TOPOLOGY_H
#define HOST_TOPOLOGY_H

#include "machine.h"

#include <stdbool.h>

/* All zeros leaves everything to the system. */
struct topology {
    uint32_t threads; /* for whom weights are placed */
    uint32_t cpu_count;
    struct cpu_place {
        uint16_t cpu, node;
    } * cpus; /* the usable ones, node by node */
};

/* `folder` is laid out as /sys/devices/system/node is; without it there is one node. False when out
 * of memory. */
bool topology_read(struct topology *topology, const struct cpu_mask *usable, const char *folder,
                   uint32_t threads);
void topology_free(struct topology *topology);

/* For one thread of a run's `team`: one CPU if they fill the mask, and else all of its node's, so
 * that two programs do not crowd onto the same few. A thread outside the team gets every CPU. */
struct cpu_mask topology_cpus(const struct topology *topology, uint32_t team, uint32_t thread);
/* Moves the calling thread there from its place in another team, which is 0 at first. If it is not
 * in that place, the program has put it elsewhere, and it stays. */
void topology_move(const struct topology *topology, uint32_t thread, uint32_t old_team,
                   uint32_t team);

/* The part of a weight that is read on one node. */
struct node_share {
    uint32_t node, end_thread;
    uint64_t end; /* in bytes; it starts where the last ended */
};

/* The share of the node that starts with `thread`. */
struct node_share topology_share(const struct topology *topology, uint32_t thread, uint64_t bytes);
/* Asks for those nodes, for a block of pages_allocate's that has not been written. A program that
 * has a memory policy of its own keeps it. */
void topology_place(const struct topology *topology, void *memory, uint64_t bytes);

#endif
