/* Buffers, and the host's allocations, which share large ones: drivers allow only a few thousand.
 */
#ifndef VULKAN_MEMORY_H
#define VULKAN_MEMORY_H

#include "status.h"

#include <pthread.h>

typedef struct gpu_device vulkan_device;

typedef enum buffer_place { ON_DEVICE, ON_HOST } buffer_place;

/* A buffer with memory of its own. */
typedef struct device_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceAddress address;
    uint64_t bytes;
    void *mapped; /* if it is ON_HOST */
} device_buffer;

/* What an operand's `memory` points to. */
typedef struct allocation {
    struct memory_block *block;
    struct allocation *next; /* in the block, by offset */
    VkBuffer buffer;
    uint64_t offset, bytes;
    VkDeviceAddress address;
} allocation;

typedef struct memory_pool {
    pthread_mutex_t lock;
    struct memory_block *blocks;
} memory_pool;

/* After a failure the buffer is empty, and an empty one may be destroyed. */
tenon_status buffer_create(vulkan_device *device, uint64_t bytes, buffer_place place,
                           device_buffer *buffer, tenon_error *error);
void buffer_destroy(vulkan_device *device, device_buffer *buffer);

/* The memory table's. */
tenon_status memory_allocate(void *opened, uint64_t bytes, void **memory, tenon_error *error);
void memory_release(void *opened, void *memory);

#endif
