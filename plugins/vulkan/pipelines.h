/* Pipelines, made when first needed and kept in a file between runs. */
#ifndef VULKAN_PIPELINES_H
#define VULKAN_PIPELINES_H

#include "memory.h"
#include "shaders.h"

enum { CONSTANT_COUNT = 10, BINDING_COUNT = 4, PIPELINE_BUCKETS = 256 };

/* A shader and its specialization constants, of which the first is the workgroup's size. */
typedef struct kernel {
    uint32_t shader;
    uint32_t constants[CONSTANT_COUNT];
} kernel;

typedef struct pipeline_set {
    pthread_mutex_t lock;
    VkDescriptorSetLayout bindings;
    VkPipelineLayout layout;
    VkPipelineCache cache; /* read when the first pipeline is made */
    uint64_t cached_hash;  /* as it was read */
    VkShaderModule modules[SHADER_COUNT];
    struct pipeline_entry *buckets[PIPELINE_BUCKETS];
} pipeline_set;

/* A step's parameters, the valid length, the failure record and the codebooks. */
extern const VkDescriptorType binding_types[BINDING_COUNT];

tenon_status pipelines_start(vulkan_device *device, tenon_error *error);
void pipelines_stop(vulkan_device *device);
/* Any thread may call it. */
tenon_status pipeline_for(vulkan_device *device, const kernel *wanted, VkPipeline *pipeline,
                          tenon_error *error);

/* pipeline_cache.c */

/* FNV-1a. */
uint64_t hash_bytes(const void *bytes, size_t count);
/* A file that is missing or damaged gives an empty cache. */
tenon_status pipeline_cache_load(vulkan_device *device, tenon_error *error);
/* If it has changed. A failure is only logged. */
void pipeline_cache_save(vulkan_device *device);

#endif
