/* Where a context's threads run, and on which NUMA nodes its weights live. A CPU plugin gives
 * thread i the ith share of a weight's rows, so threads and rows go to the nodes in the same order.
 */
#ifndef HOST_TOPOLOGY_H
#define HOST_TOPOLOGY_H

#include "machine.h"

#include <stdbool.h>

/* All zeros leaves everything to the system. */
struct topology {
    uint32_t threads;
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

/* One CPU if the threads fill the mask, and else those of the thread's node, so that two programs
 * do not crowd onto the same few. False if the thread may run anywhere. */
bool topology_cpus(const struct topology *topology, uint32_t thread, struct cpu_mask *cpus);
/* Moves the calling thread there. */
void topology_pin(const struct topology *topology, uint32_t thread);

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
