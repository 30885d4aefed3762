/* The test program defines some of the loader's functions, so the plugin's calls come here first.
 */
#ifndef TESTS_VULKAN_SPY_H
#define TESTS_VULKAN_SPY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct spy_record {
    /* What the plugin has done. */
    unsigned allocations, live_allocations, recordings, submissions, dispatches, pipelines;
    unsigned kernel_barriers, largest_dispatch;
    uint64_t mapped_bytes;
    char loaded_cache[32];

    /* What the driver pretends. */
    unsigned failing_allocation; /* unless 0, this one and all later ones fail */
    bool is_lost, has_two_devices;
    const char *cache_data;
} spy_record;

extern spy_record spy;

#endif
