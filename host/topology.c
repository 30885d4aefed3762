#include "topology.h"

#include "common.h"
#include "pages.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

/* Moves the CPUs from `first` to `last` that are still in the mask to a node. */
static void add_cpus(struct topology *topology, struct cpu_mask *left, size_t first, size_t last,
                     unsigned long node) {
    for (size_t cpu = first; cpu <= last && cpu < SYSTEM_MOST_CPUS; cpu++) {
        if (cpu_mask_has(left, cpu)) {
            cpu_mask_remove(left, cpu);
            topology->cpus[topology->cpu_count++] =
                (struct cpu_place){cpu, node % SYSTEM_MOST_NODES};
        }
    }
}

/* The file has a line such as 0-15,32-47. */
static void add_node(struct topology *topology, struct cpu_mask *left, const char *path,
                     unsigned long node) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return;
    }
    for (char range[24]; fscanf(file, "%23[-0-9],", range) == 1;) {
        char *end;
        size_t first = strtoul(range, &end, 10);
        add_cpus(topology, left, first, *end ? strtoul(end + 1, NULL, 10) : first, node);
    }
    fclose(file);
}

static int is_node(const struct dirent *entry) {
    return fnmatch("node[0-9]*", entry->d_name, 0) == 0;
}

static unsigned long node_number(const struct dirent *entry) {
    return strtoul(entry->d_name + strlen("node"), NULL, 10);
}

static int by_number(const struct dirent **a, const struct dirent **b) {
    return (node_number(*a) > node_number(*b)) - (node_number(*a) < node_number(*b));
}

bool topology_read(struct topology *topology, const struct cpu_mask *usable, const char *folder,
                   uint32_t threads) {
    struct cpu_mask left = *usable;
    *topology = (struct topology){
        threads, .cpus = calloc(cpu_mask_count(&left) + 1, sizeof *topology->cpus)};
    if (!topology->cpus) {
        return false;
    }
    struct dirent **nodes = NULL;
    const int count = scandir(folder, &nodes, is_node, by_number);
    for (int i = 0; i < count; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/cpulist", folder, nodes[i]->d_name);
        add_node(topology, &left, path, node_number(nodes[i]));
        free(nodes[i]);
    }
    free(nodes);
    add_cpus(topology, &left, 0, SIZE_MAX,
             topology->cpu_count ? topology->cpus[topology->cpu_count - 1].node : 0);
    return true;
}

void topology_free(struct topology *topology) {
    free(topology->cpus);
}

static struct cpu_place place_of(const struct topology *topology, uint32_t team, uint32_t thread) {
    return topology->cpus[(uint64_t)thread * topology->cpu_count / team];
}

static bool spans_nodes(const struct topology *topology, uint32_t team) {
    return topology->cpu_count &&
           place_of(topology, team, 0).node != place_of(topology, team, team - 1).node;
}

struct cpu_mask topology_cpus(const struct topology *topology, uint32_t team, uint32_t thread) {
    bool fills = team == topology->cpu_count;
    bool is_free = thread >= team || !(fills || spans_nodes(topology, team));
    struct cpu_place own = is_free ? (struct cpu_place){0} : place_of(topology, team, thread);
    struct cpu_mask cpus = {0};
    for (uint32_t i = 0; i < topology->cpu_count; i++) {
        struct cpu_place at = topology->cpus[i];
        if (is_free || (fills ? at.cpu == own.cpu : at.node == own.node)) {
            cpu_mask_add(&cpus, at.cpu);
        }
    }
    return cpus;
}

void topology_move(const struct topology *topology, uint32_t thread, uint32_t old_team,
                   uint32_t team) {
    struct cpu_mask old = topology_cpus(topology, old_team, thread),
                    wanted = topology_cpus(topology, team, thread), now;
    if (memcmp(&old, &wanted, sizeof old) != 0 && system_get_cpus(&now) &&
        memcmp(&old, &now, sizeof old) == 0) {
        system_set_cpus(&wanted);
    }
}

struct node_share topology_share(const struct topology *topology, uint32_t thread, uint64_t bytes) {
    struct node_share share = {place_of(topology, topology->threads, thread).node, thread, bytes};
    while (share.end_thread < topology->threads &&
           place_of(topology, topology->threads, share.end_thread).node == share.node) {
        share.end_thread++;
    }
    if (share.end_thread < topology->threads) { /* a boundary inside a huge page would split it */
        uint64_t page =
            bytes >= (uint64_t)8 * SYSTEM_HUGE_PAGE ? SYSTEM_HUGE_PAGE : system_page_bytes();
        share.end = (bytes * share.end_thread / topology->threads + page / 2) / page * page;
    }
    return share;
}

void topology_place(const struct topology *topology, void *memory, uint64_t bytes) {
    if (bytes < MAPPED_FROM || !spans_nodes(topology, topology->threads)) {
        return;
    }
    for (struct node_share share = {0}; share.end_thread < topology->threads;) {
        uint64_t start = share.end;
        share = topology_share(topology, share.end_thread, bytes);
        system_prefer_node((char *)memory + start, (size_t)(share.end - start), share.node);
    }
}
