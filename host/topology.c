#include "topology.h"

#include "common.h"
#include "pages.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As in <linux/mempolicy.h>, which not every C library's headers come with. */
enum { POLICY_DEFAULT = 0, POLICY_PREFERRED = 1, MOST_NODES = 1024 };

/* Moves the CPUs from `first` to `last` that are still in the mask to a node. */
static void add_cpus(struct topology *topology, struct cpu_mask *left, size_t first, size_t last,
                     unsigned long node) {
    for (size_t cpu = first; cpu <= last && cpu < CHAR_BIT * sizeof *left; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof *left, left->sets)) {
            CPU_CLR_S(cpu, sizeof *left, left->sets);
            topology->cpus[topology->cpu_count++] = (struct cpu_place){cpu, node % MOST_NODES};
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

bool topology_read(struct topology *topology, const struct cpu_mask *usable, const char *folder,
                   uint32_t threads) {
    struct cpu_mask left = *usable;
    *topology = (struct topology){
        threads, .cpus = calloc(CPU_COUNT_S(sizeof left, left.sets) + 1, sizeof *topology->cpus)};
    if (!topology->cpus) {
        return false;
    }
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/node[0-9]*/cpulist", folder);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (char **path = found.gl_pathv; *path; path++) {
            add_node(topology, &left, *path,
                     strtoul(*path + strlen(folder) + strlen("/node"), NULL, 10));
        }
        globfree(&found);
    }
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
            CPU_SET_S(at.cpu, sizeof cpus, cpus.sets);
        }
    }
    return cpus;
}

void topology_move(const struct topology *topology, uint32_t thread, uint32_t old_team,
                   uint32_t team) {
    struct cpu_mask old = topology_cpus(topology, old_team, thread),
                    wanted = topology_cpus(topology, team, thread), now;
    if (!CPU_EQUAL_S(sizeof old, old.sets, wanted.sets) &&
        sched_getaffinity(0, sizeof now, now.sets) == 0 &&
        CPU_EQUAL_S(sizeof old, old.sets, now.sets)) {
        sched_setaffinity(0, sizeof wanted, wanted.sets);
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
            bytes >= (uint64_t)8 * HUGE_PAGE ? HUGE_PAGE : (uint64_t)sysconf(_SC_PAGESIZE);
        share.end = (bytes * share.end_thread / topology->threads + page / 2) / page * page;
    }
    return share;
}

void topology_place(const struct topology *topology, void *memory, uint64_t bytes) {
    int policy;
    if (bytes < MAPPED_FROM || !spans_nodes(topology, topology->threads) ||
        syscall(SYS_get_mempolicy, &policy, NULL, 0UL, NULL, 0UL) != 0 ||
        policy != POLICY_DEFAULT) {
        return;
    }
    enum { WORD_BITS = CHAR_BIT * sizeof(unsigned long) };
    for (struct node_share share = {0}; share.end_thread < topology->threads;) {
        uint64_t start = share.end;
        share = topology_share(topology, share.end_thread, bytes);
        unsigned long nodes[MOST_NODES / WORD_BITS] = {0};
        nodes[share.node / WORD_BITS] = 1UL << share.node % WORD_BITS;
        syscall(SYS_mbind, (char *)memory + start, (size_t)(share.end - start), POLICY_PREFERRED,
                nodes, MOST_NODES + 1UL, 0U);
    }
}
