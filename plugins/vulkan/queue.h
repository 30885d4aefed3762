/* A stream's way to the device. Nothing is held back: every call submits what it records. */
#ifndef VULKAN_QUEUE_H
#define VULKAN_QUEUE_H

#include "device.h"

enum { QUEUE_SLOTS = 8, STAGING_BYTES = 2 << 20 };

/* A command buffer and its piece of the staging memory, both free once `serial` is done. */
typedef struct queue_slot {
    VkCommandBuffer commands;
    uint64_t serial, staging_offset;
} queue_slot;

typedef struct gpu_queue {
    vulkan_device *device;
    uint64_t identity; /* no other queue has had it */
    VkCommandPool pool;
    queue_slot slots[QUEUE_SLOTS];
    uint32_t next_slot;
    uint64_t last_serial, previous_serial;
    device_buffer staging; /* made at its first use */

    device_buffer parameters, run, failure; /* the shaders' bindings 0 to 2 */
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet descriptors;
    int64_t valid_length; /* what `run` holds */
} vulkan_queue;

tenon_status queue_create(vulkan_device *device, vulkan_queue **queue, tenon_error *error);
/* It accepts null. */
void queue_destroy(vulkan_queue *queue);

/* Waits for the oldest slot, and begins its commands. */
tenon_status queue_begin(vulkan_queue *queue, queue_slot **slot, tenon_error *error);
/* Ends and submits them. */
tenon_status queue_end(vulkan_queue *queue, queue_slot *slot, tenon_error *error);
tenon_status queue_submit(vulkan_queue *queue, VkCommandBuffer commands, tenon_error *error);
/* Finishes the work, and reports once the first failure that a kernel met. */
tenon_status queue_wait(vulkan_queue *queue, tenon_error *error);

tenon_status command_pool_create(vulkan_device *device, VkCommandPoolCreateFlags flags,
                                 VkCommandPool *pool, tenon_error *error);
tenon_status commands_allocate(vulkan_device *device, VkCommandPool pool, VkCommandBuffer *commands,
                               tenon_error *error);
/* The commands between these two follow all earlier work, and the host sees what they write. */
tenon_status commands_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags,
                            tenon_error *error);
tenon_status commands_end(VkCommandBuffer commands, tenon_error *error);
/* Orders the memory accesses of the later stages after those of the earlier. */
void commands_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier,
                      VkPipelineStageFlags later);

#endif
