/* An open device. All streams share its one Vulkan queue, on which a submission follows the last.
 */
#ifndef VULKAN_DEVICE_H
#define VULKAN_DEVICE_H

#include "abilities.h"
#include "gpu/backend.h"
#include "memory.h"
#include "pipelines.h"

#include <pthread.h>

/* What a device of its kind might do in a nanosecond. */
typedef struct nominal_rates {
    double bytes, operations, link_bytes;
} nominal_rates;

struct gpu_device {
    const tenon_host *host;
    VkInstance instance;
    VkDevice logical;
    device_abilities can;
    nominal_rates rates;
    char tier[80];

    pthread_mutex_t submit_lock;
    VkQueue submissions;
    VkSemaphore timeline; /* its value is the serial of the last finished submission */
    uint64_t last_serial;

    memory_pool memory;
    pipeline_set pipelines;
    device_buffer codebooks;

    pthread_mutex_t own_queue_lock;
    struct gpu_queue *own_queue; /* for transfers that name no queue */
};

tenon_status device_open(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                         void **opened, tenon_error *error);
void device_close(void *opened);
/* Sets `tier`, once it is known which paths are used. */
void device_name_tier(vulkan_device *device);

tenon_status device_submit(vulkan_device *device, VkCommandBuffer commands, uint64_t *serial,
                           tenon_error *error);
tenon_status device_wait(vulkan_device *device, uint64_t serial, tenon_error *error);
/* Waits for all that has been submitted, unless the device is lost. */
void device_drain(vulkan_device *device);

#endif
