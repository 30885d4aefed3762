#include "queue.h"

#include "program.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORKING_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT };

/* As in shaders/failure.glsl. */
typedef struct failure_record {
    char node[NODE_NAME_BYTES];
    tenon_status status;
} failure_record;

tenon_status command_pool_create(vulkan_device *device, VkCommandPoolCreateFlags flags,
                                 VkCommandPool *pool, tenon_error *error) {
    VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = flags,
                                    .queueFamilyIndex = device->can.queue_family};
    return status_of(vkCreateCommandPool(device->logical, &info, NULL, pool),
                     "create a command pool", error);
}

tenon_status commands_allocate(vulkan_device *device, VkCommandPool pool, VkCommandBuffer *commands,
                               tenon_error *error) {
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool,
                                        .commandBufferCount = 1};
    return status_of(vkAllocateCommandBuffers(device->logical, &info, commands),
                     "create a command buffer", error);
}

void commands_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier,
                      VkPipelineStageFlags later) {
    /* Between shaders, wider masks would also empty the caches of uniforms, and take twice as long.
     */
    bool is_narrow = (earlier | later) == VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = is_narrow ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = is_narrow ? VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT
                                   : VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, earlier, later, 0, 1, &barrier, 0, NULL, 0, NULL);
}

tenon_status commands_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags,
                            tenon_error *error) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = flags};
    TRY(status_of(vkBeginCommandBuffer(commands, &info), "record commands", error));
    commands_barrier(commands, WORKING_STAGES, WORKING_STAGES);
    return TENON_OK;
}

tenon_status commands_end(VkCommandBuffer commands, tenon_error *error) {
    commands_barrier(commands, WORKING_STAGES, VK_PIPELINE_STAGE_HOST_BIT);
    return status_of(vkEndCommandBuffer(commands), "record commands", error);
}

static tenon_status create_descriptors(vulkan_queue *queue, tenon_error *error) {
    vulkan_device *device = queue->device;
    VkDescriptorPoolSize sizes[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        sizes[i] = (VkDescriptorPoolSize){binding_types[i], 1};
    }
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = BINDING_COUNT,
                                       .pPoolSizes = sizes};
    TRY(status_of(vkCreateDescriptorPool(device->logical, &pool, NULL, &queue->descriptor_pool),
                  "create descriptors", error));
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = queue->descriptor_pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &device->pipelines.bindings};
    TRY(status_of(vkAllocateDescriptorSets(device->logical, &set, &queue->descriptors),
                  "create descriptors", error));
    const VkDescriptorBufferInfo buffers[BINDING_COUNT] = {
        {queue->parameters.handle, 0, sizeof(step_parameters)},
        {queue->run.handle, 0, VK_WHOLE_SIZE},
        {queue->failure.handle, 0, VK_WHOLE_SIZE},
        {device->codebooks.handle, 0, VK_WHOLE_SIZE}};
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = queue->descriptors,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = binding_types[i],
                                      .pBufferInfo = &buffers[i]};
        vkUpdateDescriptorSets(device->logical, 1, &write, 0, NULL);
    }
    return TENON_OK;
}

static tenon_status start_queue(vulkan_queue *queue, tenon_error *error) {
    vulkan_device *device = queue->device;
    TRY(command_pool_create(device, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, &queue->pool,
                            error));
    for (uint64_t i = 0; i < QUEUE_SLOTS; i++) {
        TRY(commands_allocate(device, queue->pool, &queue->slots[i].commands, error));
        queue->slots[i].staging_offset = i * STAGING_BYTES;
    }
    TRY(buffer_create(device, BATCH_STEPS * sizeof(step_parameters), ON_DEVICE, &queue->parameters,
                      error));
    TRY(buffer_create(device, MEMORY_ALIGNMENT, ON_DEVICE, &queue->run, error));
    TRY(buffer_create(device, MEMORY_ALIGNMENT, ON_HOST, &queue->failure, error));
    memset(queue->failure.mapped, 0, sizeof(failure_record));
    return create_descriptors(queue, error);
}

tenon_status queue_create(vulkan_device *device, vulkan_queue **queue, tenon_error *error) {
    static atomic_uint_fast64_t made;
    vulkan_queue *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "create a queue", error);
    }
    *fresh = (vulkan_queue){.device = device, .identity = ++made, .valid_length = -1};
    tenon_status status = start_queue(fresh, error);
    if (status == TENON_OK) {
        *queue = fresh;
    } else {
        queue_destroy(fresh);
    }
    return status;
}

void queue_destroy(vulkan_queue *queue) {
    if (!queue) {
        return;
    }
    vulkan_device *device = queue->device;
    device_wait(device, queue->last_serial, NULL);
    vkDestroyCommandPool(device->logical, queue->pool, NULL);
    vkDestroyDescriptorPool(device->logical, queue->descriptor_pool, NULL);
    buffer_destroy(device, &queue->staging);
    buffer_destroy(device, &queue->parameters);
    buffer_destroy(device, &queue->run);
    buffer_destroy(device, &queue->failure);
    free(queue);
}

tenon_status queue_begin(vulkan_queue *queue, queue_slot **slot, tenon_error *error) {
    *slot = &queue->slots[queue->next_slot++ % QUEUE_SLOTS];
    TRY(device_wait(queue->device, (*slot)->serial, error));
    TRY(status_of(vkResetCommandBuffer((*slot)->commands, 0), "record commands", error));
    return commands_begin((*slot)->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, error);
}

tenon_status queue_submit(vulkan_queue *queue, VkCommandBuffer commands, tenon_error *error) {
    queue->previous_serial = queue->last_serial;
    return device_submit(queue->device, commands, &queue->last_serial, error);
}

tenon_status queue_end(vulkan_queue *queue, queue_slot *slot, tenon_error *error) {
    TRY(commands_end(slot->commands, error));
    TRY(queue_submit(queue, slot->commands, error));
    slot->serial = queue->last_serial;
    return TENON_OK;
}

tenon_status queue_wait(vulkan_queue *queue, tenon_error *error) {
    TRY(device_wait(queue->device, queue->last_serial, error));
    failure_record *record = queue->failure.mapped;
    tenon_status status = record->status;
    if (status != TENON_OK) {
        describe_failure(error, status, record->node, NODE_NAME_BYTES);
        record->status = TENON_OK;
    }
    return status;
}

tenon_status queue_set_valid_length(vulkan_queue *queue, int64_t length, tenon_error *error) {
    if (length != queue->valid_length) {
        queue_slot *slot;
        TRY(queue_begin(queue, &slot, error));
        vkCmdFillBuffer(slot->commands, queue->run.handle, 0, sizeof(uint32_t), (uint32_t)length);
        TRY(queue_end(queue, slot, error));
        queue->valid_length = length;
    }
    return TENON_OK;
}

uint64_t queue_identity(const vulkan_queue *queue) {
    return queue->identity;
}
