#include "device.h"

#include <stdlib.h>
#include <sys/param.h>

typedef struct memory_block {
    struct memory_block *next;
    device_buffer buffer;
    allocation *allocations;
} memory_block;

/* Drivers list the plainest and fastest types first. */
static uint32_t memory_type(const device_abilities *can, uint32_t allowed, buffer_place place) {
    VkMemoryPropertyFlags needed = place == ON_HOST ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                          VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                                                    : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    uint32_t found = 0;
    int best = -1;
    for (uint32_t i = 0; i < can->memory.memoryTypeCount; i++) {
        VkMemoryType type = can->memory.memoryTypes[i];
        int merit = place == ON_HOST
                        ? (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0
                        : can->memory.memoryHeaps[type.heapIndex].size == can->heap_bytes;
        if (allowed >> i & 1 && (type.propertyFlags & needed) == needed && merit > best) {
            found = i;
            best = merit;
        }
    }
    return found;
}

static VkResult back_buffer(vulkan_device *device, buffer_place place, device_buffer *buffer) {
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device->logical, buffer->handle, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = &flags,
                                 .allocationSize = needs.size,
                                 .memoryTypeIndex =
                                     memory_type(&device->can, needs.memoryTypeBits, place)};
    VkDeviceMemory memory;
    VkResult result = vkAllocateMemory(device->logical, &info, NULL, &memory);
    if (result != VK_SUCCESS) {
        return result;
    }
    buffer->memory = memory;
    result = vkBindBufferMemory(device->logical, buffer->handle, memory, 0);
    if (result == VK_SUCCESS && place == ON_HOST) {
        result = vkMapMemory(device->logical, memory, 0, VK_WHOLE_SIZE, 0, &buffer->mapped);
    }
    return result;
}

tenon_status buffer_create(vulkan_device *device, uint64_t bytes, buffer_place place,
                           device_buffer *buffer, tenon_error *error) {
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = bytes,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkBuffer handle;
    *buffer = (device_buffer){0};
    TRY(status_of(vkCreateBuffer(device->logical, &info, NULL, &handle), "create a buffer", error));
    *buffer = (device_buffer){.handle = handle, .bytes = bytes};
    VkResult result = back_buffer(device, place, buffer);
    if (result == VK_SUCCESS) {
        buffer->address = vkGetBufferDeviceAddress(
            device->logical,
            &(VkBufferDeviceAddressInfo){.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = handle});
    } else {
        buffer_destroy(device, buffer);
    }
    return status_of(result, "allocate a buffer", error);
}

void buffer_destroy(vulkan_device *device, device_buffer *buffer) {
    vkDestroyBuffer(device->logical, buffer->handle, NULL);
    vkFreeMemory(device->logical, buffer->memory, NULL);
    *buffer = (device_buffer){0};
}

/* Into the block's first gap that holds it. */
static bool place_in(memory_block *block, allocation *piece) {
    uint64_t start = 0;
    allocation **link = &block->allocations;
    for (; *link && (*link)->offset - start < piece->bytes; link = &(*link)->next) {
        start = (*link)->offset + (*link)->bytes;
    }
    if (block->buffer.bytes - start < piece->bytes) {
        return false;
    }
    *piece = (allocation){block, *link,        block->buffer.handle,
                          start, piece->bytes, block->buffer.address + start};
    *link = piece;
    return true;
}

/* A large piece gets a block to itself, as does any when a whole block cannot be had. */
static tenon_status place_in_new_block(vulkan_device *device, allocation *piece,
                                       tenon_error *error) {
    uint64_t usual = MIN(MAX(device->can.heap_bytes / 64, 16 << 20), 256 << 20) & ~UINT64_C(0xffff);
    memory_block *block = calloc(1, sizeof *block);
    if (!block) {
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "allocate a buffer", error);
    }
    tenon_status status = TENON_OK;
    if (piece->bytes > usual / 8 ||
        buffer_create(device, usual, ON_DEVICE, &block->buffer, NULL) != TENON_OK) {
        status = buffer_create(device, piece->bytes, ON_DEVICE, &block->buffer, error);
    }
    if (status != TENON_OK) {
        free(block);
        return status;
    }
    block->next = device->memory.blocks;
    device->memory.blocks = block;
    place_in(block, piece);
    return TENON_OK;
}

tenon_status memory_allocate(void *opened, uint64_t bytes, void **memory, tenon_error *error) {
    vulkan_device *device = opened;
    if (bytes > device->can.largest_buffer) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "the buffer is larger than the device allows");
    }
    allocation *piece = calloc(1, sizeof *piece);
    if (!piece) {
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "allocate a buffer", error);
    }
    piece->bytes = roundup(MAX(bytes, 1), MEMORY_ALIGNMENT);
    pthread_mutex_lock(&device->memory.lock);
    memory_block *block = device->memory.blocks;
    while (block && !place_in(block, piece)) {
        block = block->next;
    }
    tenon_status status = block ? TENON_OK : place_in_new_block(device, piece, error);
    pthread_mutex_unlock(&device->memory.lock);
    if (status == TENON_OK) {
        *memory = piece;
    } else {
        free(piece);
    }
    return status;
}

void memory_release(void *opened, void *memory) {
    vulkan_device *device = opened;
    allocation *piece = memory;
    memory_block *block = piece->block;
    device_drain(device);
    pthread_mutex_lock(&device->memory.lock);
    allocation **link = &block->allocations;
    while (*link != piece) {
        link = &(*link)->next;
    }
    *link = piece->next;
    free(piece);
    if (!block->allocations) {
        memory_block **block_link = &device->memory.blocks;
        while (*block_link != block) {
            block_link = &(*block_link)->next;
        }
        *block_link = block->next;
        buffer_destroy(device, &block->buffer);
        free(block);
    }
    pthread_mutex_unlock(&device->memory.lock);
}
