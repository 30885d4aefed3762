/* What a physical device can do, and which of that the plugin will use. */
#ifndef VULKAN_ABILITIES_H
#define VULKAN_ABILITIES_H

#include "status.h"
#include "tuning.h"

#include <tenon/plugin.h>

/* Every op has a shader that fits in this much shared memory. */
enum { SHARED_BYTES = 32768, MATRIX_SUBGROUPS = 4 };

typedef struct device_abilities {
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    uint8_t uuid[VK_UUID_SIZE];
    uint32_t queue_family, subgroup_size, cores;
    uint32_t most_subgroups; /* in a workgroup that has matrices */
    uint64_t largest_buffer, memory_bytes, heap_bytes;
    int integer_dot;
    bool has_clusters;
    struct {
        uint32_t m, n, k; /* all 0 for none */
    } matrix;
    uint32_t workgroup_limit; /* of a dispatch */
    bool reverses;            /* steps that no barrier parts are recorded last to first */
    tuning tuned;
} device_abilities;

/* TENON_UNSUPPORTED, with what it lacks, for a device that cannot run the shaders. */
tenon_status find_abilities(VkInstance instance, VkPhysicalDevice physical, const tenon_host *host,
                            device_abilities *can, tenon_error *error);
/* With one queue, and the features that `can` uses. */
tenon_status create_logical_device(VkPhysicalDevice physical, const device_abilities *can,
                                   VkDevice *logical, tenon_error *error);

#endif
