/* How much of the machine this process may use. */
#ifndef HOST_MACHINE_H
#define HOST_MACHINE_H

#include "system/system.h"

struct machine_limits {
    uint32_t cpus;
    uint64_t memory_bytes;
    uint32_t big_cpus;      /* in the mask and not little; 0 unless some are little */
    struct cpu_mask usable; /* empty if unknown */
};

/* From the affinity mask, the physical memory and the process's control groups. */
struct machine_limits machine_limits(void);

/* Lowers `limits` to those of every group, and its ancestors, that the file `membership` lists
 * as /proc/self/cgroup does. The hierarchies, of version 1 or 2, are under `mount`. */
void machine_apply_cgroups(struct machine_limits *limits, const char *membership,
                           const char *mount);

/* For machine_limits.big_cpus. `folder` is laid out as /sys/devices/system/cpu is. */
uint32_t machine_big_cpus(const struct cpu_mask *mask, const char *folder);

#endif
