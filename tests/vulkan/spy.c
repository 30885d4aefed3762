#include "spy.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) ((PFN_##name)dlsym(dlopen("libvulkan.so.1", RTLD_NOW), #name))

spy_record spy;
static uint64_t last_allocation_bytes;

EXPORTED VkResult vkEnumeratePhysicalDevices(VkInstance instance, uint32_t *pPhysicalDeviceCount,
                                             VkPhysicalDevice *pPhysicalDevices) {
    VkResult result =
        REAL(vkEnumeratePhysicalDevices)(instance, pPhysicalDeviceCount, pPhysicalDevices);
    if (result == VK_SUCCESS && *pPhysicalDeviceCount > 0) {
        *pPhysicalDeviceCount = 1 + spy.has_two_devices;
        pPhysicalDevices[1] = pPhysicalDevices[0];
    }
    return result;
}

EXPORTED VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *pAllocateInfo,
                                   const VkAllocationCallbacks *pAllocator,
                                   VkDeviceMemory *pMemory) {
    if (++spy.allocations >= spy.failing_allocation && spy.failing_allocation) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    spy.live_allocations++;
    last_allocation_bytes = pAllocateInfo->allocationSize;
    return REAL(vkAllocateMemory)(device, pAllocateInfo, pAllocator, pMemory);
}

EXPORTED void vkFreeMemory(VkDevice device, VkDeviceMemory memory,
                           const VkAllocationCallbacks *pAllocator) {
    spy.live_allocations -= memory != VK_NULL_HANDLE;
    REAL(vkFreeMemory)(device, memory, pAllocator);
}

EXPORTED VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                              VkDeviceSize size, VkMemoryMapFlags flags, void **ppData) {
    spy.mapped_bytes += last_allocation_bytes;
    return REAL(vkMapMemory)(device, memory, offset, size, flags, ppData);
}

EXPORTED VkResult vkBeginCommandBuffer(VkCommandBuffer commandBuffer,
                                       const VkCommandBufferBeginInfo *pBeginInfo) {
    spy.recordings++;
    return REAL(vkBeginCommandBuffer)(commandBuffer, pBeginInfo);
}

EXPORTED void vkCmdDispatch(VkCommandBuffer commandBuffer, uint32_t groupCountX,
                            uint32_t groupCountY, uint32_t groupCountZ) {
    spy.dispatches++;
    spy.largest_dispatch = groupCountX > spy.largest_dispatch ? groupCountX : spy.largest_dispatch;
    REAL(vkCmdDispatch)(commandBuffer, groupCountX, groupCountY, groupCountZ);
}

EXPORTED void vkCmdPipelineBarrier(VkCommandBuffer commandBuffer, VkPipelineStageFlags srcStageMask,
                                   VkPipelineStageFlags dstStageMask,
                                   VkDependencyFlags dependencyFlags, uint32_t memoryBarrierCount,
                                   const VkMemoryBarrier *pMemoryBarriers,
                                   uint32_t bufferMemoryBarrierCount,
                                   const VkBufferMemoryBarrier *pBufferMemoryBarriers,
                                   uint32_t imageMemoryBarrierCount,
                                   const VkImageMemoryBarrier *pImageMemoryBarriers) {
    spy.kernel_barriers += srcStageMask == VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    REAL(vkCmdPipelineBarrier)
    (commandBuffer, srcStageMask, dstStageMask, dependencyFlags, memoryBarrierCount,
     pMemoryBarriers, bufferMemoryBarrierCount, pBufferMemoryBarriers, imageMemoryBarrierCount,
     pImageMemoryBarriers);
}

EXPORTED VkResult vkQueueSubmit(VkQueue queue, uint32_t submitCount, const VkSubmitInfo *pSubmits,
                                VkFence fence) {
    spy.submissions++;
    return spy.is_lost ? VK_ERROR_DEVICE_LOST
                       : REAL(vkQueueSubmit)(queue, submitCount, pSubmits, fence);
}

EXPORTED VkResult vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *pWaitInfo,
                                   uint64_t timeout) {
    VkResult result = REAL(vkWaitSemaphores)(device, pWaitInfo, timeout);
    return spy.is_lost ? VK_ERROR_DEVICE_LOST : result;
}

EXPORTED VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache pipelineCache,
                                           uint32_t createInfoCount,
                                           const VkComputePipelineCreateInfo *pCreateInfos,
                                           const VkAllocationCallbacks *pAllocator,
                                           VkPipeline *pPipelines) {
    spy.pipelines += createInfoCount;
    return REAL(vkCreateComputePipelines)(device, pipelineCache, createInfoCount, pCreateInfos,
                                          pAllocator, pPipelines);
}

/* The real driver's cache stays empty: lavapipe would put nothing in it. */
EXPORTED VkResult vkCreatePipelineCache(VkDevice device,
                                        const VkPipelineCacheCreateInfo *pCreateInfo,
                                        const VkAllocationCallbacks *pAllocator,
                                        VkPipelineCache *pPipelineCache) {
    snprintf(spy.loaded_cache, sizeof spy.loaded_cache, "%.*s", (int)pCreateInfo->initialDataSize,
             pCreateInfo->initialDataSize ? (const char *)pCreateInfo->pInitialData : "");
    VkPipelineCacheCreateInfo empty = {.sType = pCreateInfo->sType};
    return REAL(vkCreatePipelineCache)(device, &empty, pAllocator, pPipelineCache);
}

EXPORTED VkResult vkGetPipelineCacheData(VkDevice device, VkPipelineCache pipelineCache,
                                         size_t *pDataSize, void *pData) {
    (void)device, (void)pipelineCache;
    *pDataSize = spy.cache_data ? strlen(spy.cache_data) : 0;
    if (pData && spy.cache_data) {
        memcpy(pData, spy.cache_data, *pDataSize);
    }
    return VK_SUCCESS;
}
