#include "device.h"

#include <stdlib.h>

typedef struct pipeline_entry {
    struct pipeline_entry *next;
    kernel kernel;
    VkPipeline pipeline;
} pipeline_entry;

const VkDescriptorType binding_types[BINDING_COUNT] = {
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};

tenon_status pipelines_start(vulkan_device *device, tenon_error *error) {
    pipeline_set *set = &device->pipelines;
    VkDescriptorSetLayoutBinding bindings[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, binding_types[i], 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
    VkDescriptorSetLayoutCreateInfo list = {.sType =
                                                VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = BINDING_COUNT,
                                            .pBindings = bindings};
    TRY(status_of(vkCreateDescriptorSetLayout(device->logical, &list, NULL, &set->bindings),
                  "create a pipeline layout", error));
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &set->bindings,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &(VkPushConstantRange){
                                             VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)}};
    return status_of(vkCreatePipelineLayout(device->logical, &layout, NULL, &set->layout),
                     "create a pipeline layout", error);
}

void pipelines_stop(vulkan_device *device) {
    pipeline_set *set = &device->pipelines;
    if (set->cache) {
        pipeline_cache_save(device);
    }
    for (size_t i = 0; i < PIPELINE_BUCKETS; i++) {
        for (pipeline_entry *entry = set->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            vkDestroyPipeline(device->logical, entry->pipeline, NULL);
            free(entry);
        }
    }
    for (size_t i = 0; i < SHADER_COUNT; i++) {
        vkDestroyShaderModule(device->logical, set->modules[i], NULL);
    }
    vkDestroyPipelineCache(device->logical, set->cache, NULL);
    vkDestroyPipelineLayout(device->logical, set->layout, NULL);
    vkDestroyDescriptorSetLayout(device->logical, set->bindings, NULL);
}

static tenon_status compile(vulkan_device *device, const kernel *wanted, VkPipeline *pipeline,
                            tenon_error *error) {
    pipeline_set *set = &device->pipelines;
    if (!set->cache) {
        TRY(pipeline_cache_load(device, error));
    }
    if (!set->modules[wanted->shader]) {
        VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = shader_codes[wanted->shader].bytes,
                                           .pCode = shader_codes[wanted->shader].words};
        TRY(status_of(
            vkCreateShaderModule(device->logical, &module, NULL, &set->modules[wanted->shader]),
            "load a shader", error));
    }
    VkSpecializationMapEntry places[CONSTANT_COUNT];
    for (uint32_t i = 0; i < CONSTANT_COUNT; i++) {
        places[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    }
    VkSpecializationInfo constants = {CONSTANT_COUNT, places, sizeof wanted->constants,
                                      wanted->constants};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = set->modules[wanted->shader],
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = set->layout};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = device->can.subgroup_size};
    if (wanted->shader == SHADER_GEMM_MATRIX || wanted->shader == SHADER_ATTENTION_MATRIX ||
        wanted->shader == SHADER_GEMM_K_BLOCKS) {
        info.stage.pNext = &size;
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    return status_of(
        vkCreateComputePipelines(device->logical, set->cache, 1, &info, NULL, pipeline),
        "compile a shader", error);
}

static tenon_status find_or_add(vulkan_device *device, const kernel *wanted, VkPipeline *pipeline,
                                tenon_error *error) {
    pipeline_entry **bucket =
        &device->pipelines.buckets[hash_bytes(wanted, sizeof *wanted) % PIPELINE_BUCKETS];
    for (pipeline_entry *entry = *bucket; entry; entry = entry->next) {
        if (memcmp(&entry->kernel, wanted, sizeof *wanted) == 0) {
            *pipeline = entry->pipeline;
            return TENON_OK;
        }
    }
    TRY(compile(device, wanted, pipeline, error));
    pipeline_entry *entry = malloc(sizeof *entry);
    if (!entry) {
        vkDestroyPipeline(device->logical, *pipeline, NULL);
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "compile a shader", error);
    }
    *entry = (pipeline_entry){*bucket, *wanted, *pipeline};
    *bucket = entry;
    return TENON_OK;
}

tenon_status pipeline_for(vulkan_device *device, const kernel *wanted, VkPipeline *pipeline,
                          tenon_error *error) {
    pthread_mutex_lock(&device->pipelines.lock);
    tenon_status status = find_or_add(device, wanted, pipeline, error);
    pthread_mutex_unlock(&device->pipelines.lock);
    return status;
}
