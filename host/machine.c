#include "machine.h"

#include "common.h"

#include <limits.h>
#include <stdlib.h>

/* The positive number that is word 0 or 1 of a file; 0 for "max", -1 or no such file. */
static uint64_t read_limit(const char *folder, const char *name, int word) {
    char path[PATH_MAX + 32];
    char words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return 0;
    }
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    long long value = count > word ? strtoll(words[word], NULL, 10) : 0;
    return value > 0 ? (uint64_t)value : 0;
}

static void apply_quota(struct machine_limits *limits, uint64_t quota, uint64_t period) {
    if (quota && period) {
        limits->cpus = (uint32_t)min_u64(limits->cpus, (quota + period - 1) / period);
    }
}

static void apply_memory(struct machine_limits *limits, uint64_t bytes) {
    if (bytes) {
        limits->memory_bytes = min_u64(limits->memory_bytes, bytes);
    }
}

static void apply_group(struct machine_limits *limits, const char *folder) {
    apply_quota(limits, read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.max", 1));
    apply_quota(limits, read_limit(folder, "cpu.cfs_quota_us", 0),
                read_limit(folder, "cpu.cfs_period_us", 0));
    apply_memory(limits, read_limit(folder, "memory.max", 0));
    apply_memory(limits, read_limit(folder, "memory.limit_in_bytes", 0));
}

void machine_apply_cgroups(struct machine_limits *limits, const char *membership,
                           const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file) {
        return;
    }
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* ID:CONTROLLERS:PATH */
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path) {
            continue;
        }
        path[strcspn(path, "\n")] = '\0';
        for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
            char folder[PATH_MAX];
            *end = '\0';
            if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, path) < PATH_MAX) {
                apply_group(limits, folder);
            }
        }
    }
    fclose(file);
}

static uint64_t read_capacity(const char *folder, size_t cpu) {
    char name[48];
    snprintf(name, sizeof name, "cpu%zu/cpu_capacity", cpu);
    return read_limit(folder, name, 0);
}

/* A little core has under half the capacity of the largest in the mask. */
uint32_t machine_big_cpus(const struct cpu_mask *mask, const char *folder) {
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t cpu = 0; cpu < SYSTEM_MOST_CPUS && least; cpu++) {
        if (cpu_mask_has(mask, cpu)) {
            uint64_t capacity = read_capacity(folder, cpu);
            least = min_u64(least, capacity);
            most = max_u64(most, capacity);
        }
    }
    if (least == 0 || 2 * least >= most) {
        return 0;
    }
    /* Mid-size cores count even if a prime core is twice as fast. */
    uint32_t count = 0;
    for (size_t cpu = 0; cpu < SYSTEM_MOST_CPUS; cpu++) {
        if (cpu_mask_has(mask, cpu)) {
            uint64_t capacity = read_capacity(folder, cpu);
            count += 2 * capacity >= most || capacity >= 2 * least;
        }
    }
    return count;
}

struct machine_limits machine_limits(void) {
    struct machine_limits limits = {.memory_bytes = system_memory_bytes()};
    limits.cpus =
        system_get_cpus(&limits.usable) ? cpu_mask_count(&limits.usable) : system_cpu_count();
    limits.big_cpus = machine_big_cpus(&limits.usable, "/sys/devices/system/cpu");
    apply_memory(&limits, SIZE_MAX); /* a 32-bit process may see more than it can address */
    machine_apply_cgroups(&limits, "/proc/self/cgroup", "/sys/fs/cgroup");
    return limits;
}
