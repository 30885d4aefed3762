#include "abilities.h"

#include "gpu/options.h"

#include <stdlib.h>
#include <sys/param.h>

enum { UNSET = -1, NVIDIA = 0x10de, INTEL = 0x8086 };

static bool has_extension(VkPhysicalDevice physical, const char *name) {
    uint32_t count = 0;
    vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *all = calloc(count + 1, sizeof *all);
    bool found = false;
    if (all && vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all) >= 0) {
        for (uint32_t i = 0; i < count; i++) {
            found |= strcmp(all[i].extensionName, name) == 0;
        }
    }
    free(all);
    return found;
}

static bool is_version(const device_abilities *can, uint32_t version) {
    return can->properties.apiVersion >= version;
}

/* One without graphics if there is one, since that leaves the desktop its own queue. */
static bool find_queue_family(VkPhysicalDevice physical, uint32_t *family) {
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT(families);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    bool found = false;
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFlags flags = families[i].queueFlags;
        if (flags & VK_QUEUE_COMPUTE_BIT && (!found || !(flags & VK_QUEUE_GRAPHICS_BIT))) {
            *family = i;
            found = true;
        }
    }
    return found;
}

/* Returns what the device lacks, or null. */
static const char *read_essentials(VkPhysicalDevice physical, device_abilities *can) {
    if (!is_version(can, VK_API_VERSION_1_2)) {
        return "Vulkan 1.2";
    }
    VkPhysicalDeviceVulkan11Properties limits = {STRUCT(VULKAN_1_1_PROPERTIES)};
    vkGetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){STRUCT(PROPERTIES_2), .pNext = &limits});
    VkPhysicalDeviceVulkan12Features newer = {STRUCT(VULKAN_1_2_FEATURES)};
    VkPhysicalDeviceVulkan11Features older = {STRUCT(VULKAN_1_1_FEATURES), .pNext = &newer};
    VkPhysicalDeviceFeatures2 first = {STRUCT(FEATURES_2), .pNext = &older};
    vkGetPhysicalDeviceFeatures2(physical, &first);
    memcpy(can->uuid, limits.deviceUUID, sizeof can->uuid);
    can->subgroup_size = limits.subgroupSize;
    can->has_clusters = can->subgroup_size >= 4 &&
                        limits.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_CLUSTERED_BIT;
    /* The shaders' offsets have 32 bits. */
    can->largest_buffer = MIN(limits.maxMemoryAllocationSize, UINT32_MAX) & ~UINT64_C(0xffff);
    if (is_version(can, VK_API_VERSION_1_3)) {
        VkPhysicalDeviceVulkan13Properties more = {STRUCT(VULKAN_1_3_PROPERTIES)};
        vkGetPhysicalDeviceProperties2(
            physical, &(VkPhysicalDeviceProperties2){STRUCT(PROPERTIES_2), .pNext = &more});
        can->largest_buffer = MIN(can->largest_buffer, more.maxBufferSize & ~UINT64_C(0xffff));
    }
    if (!newer.bufferDeviceAddress || !first.features.shaderInt64) {
        return "buffer device addresses and 64-bit integers";
    }
    if (!newer.storageBuffer8BitAccess || !older.storageBuffer16BitAccess) {
        return "8-bit and 16-bit storage";
    }
    if (!(limits.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)) {
        return "subgroup arithmetic";
    }
    if (can->properties.limits.maxComputeSharedMemorySize < SHARED_BYTES) {
        return "32 KiB of shared memory";
    }
    return find_queue_family(physical, &can->queue_family) ? NULL : "a compute queue";
}

/* Of the largest local heap, less a reserve for the driver, the queues and half-empty blocks. */
static void find_budget(VkPhysicalDevice physical, device_abilities *can) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {STRUCT(MEMORY_BUDGET_PROPERTIES_EXT)};
    bool has_budget = has_extension(physical, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    VkPhysicalDeviceMemoryProperties2 memory = {STRUCT(MEMORY_PROPERTIES_2),
                                                .pNext = has_budget ? &budget : NULL};
    vkGetPhysicalDeviceMemoryProperties2(physical, &memory);
    can->memory = memory.memoryProperties;
    for (uint32_t i = 0; i < can->memory.memoryHeapCount; i++) {
        VkMemoryHeap heap = can->memory.memoryHeaps[i];
        if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT && heap.size > can->heap_bytes) {
            uint64_t left = budget.heapBudget[i] - MIN(budget.heapBudget[i], budget.heapUsage[i]);
            can->heap_bytes = heap.size;
            can->memory_bytes = has_budget ? left / 16 * 15 : heap.size / 8 * 7;
        }
    }
}

/* Multiprocessors, or compute units. Only two vendors' drivers tell. */
static uint32_t count_cores(VkPhysicalDevice physical, const device_abilities *can) {
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {
        STRUCT(SHADER_SM_BUILTINS_PROPERTIES_NV)};
    VkPhysicalDeviceShaderCoreProperties2AMD amd = {STRUCT(SHADER_CORE_PROPERTIES_2_AMD)};
    void *known = has_extension(physical, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME) ? (void *)&nvidia
                  : has_extension(physical, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)
                      ? (void *)&amd
                      : NULL;
    vkGetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){STRUCT(PROPERTIES_2), .pNext = known});
    uint32_t count = nvidia.shaderSMCount + amd.activeComputeUnitCount;
    return count                                                                ? count
           : can->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 32
                                                                                : 8;
}

static bool can_use_integer_dot(VkPhysicalDevice physical, const device_abilities *can,
                                bool even_if_slow) {
    if (!HAVE_GLSL_INTEGER_DOT ||
        (!is_version(can, VK_API_VERSION_1_3) &&
         !has_extension(physical, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME))) {
        return false;
    }
    VkPhysicalDeviceShaderIntegerDotProductFeatures has = {
        STRUCT(SHADER_INTEGER_DOT_PRODUCT_FEATURES)};
    VkPhysicalDeviceShaderIntegerDotProductProperties speed = {
        STRUCT(SHADER_INTEGER_DOT_PRODUCT_PROPERTIES)};
    vkGetPhysicalDeviceFeatures2(physical,
                                 &(VkPhysicalDeviceFeatures2){STRUCT(FEATURES_2), .pNext = &has});
    vkGetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){STRUCT(PROPERTIES_2), .pNext = &speed});
    return has.shaderIntegerDotProduct &&
           (even_if_slow || speed.integerDotProduct4x8BitPackedSignedAccelerated);
}

#if HAVE_GLSL_COOPERATIVE_MATRIX
static bool has_matrix_features(VkPhysicalDevice physical, device_abilities *can) {
    if (!is_version(can, VK_API_VERSION_1_3) ||
        !has_extension(physical, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) {
        return false;
    }
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR has = {STRUCT(COOPERATIVE_MATRIX_FEATURES_KHR)};
    VkPhysicalDeviceVulkan12Features also = {STRUCT(VULKAN_1_2_FEATURES), .pNext = &has};
    VkPhysicalDeviceCooperativeMatrixPropertiesKHR stages = {
        STRUCT(COOPERATIVE_MATRIX_PROPERTIES_KHR)};
    VkPhysicalDeviceVulkan13Properties limits = {STRUCT(VULKAN_1_3_PROPERTIES), .pNext = &stages};
    vkGetPhysicalDeviceFeatures2(physical,
                                 &(VkPhysicalDeviceFeatures2){STRUCT(FEATURES_2), .pNext = &also});
    vkGetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){STRUCT(PROPERTIES_2), .pNext = &limits});
    can->most_subgroups = limits.maxComputeWorkgroupSubgroups;
    return has.cooperativeMatrix && can->has_clusters && also.shaderFloat16 &&
           also.vulkanMemoryModel && also.vulkanMemoryModelDeviceScope &&
           stages.cooperativeMatrixSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT &&
           limits.maxComputeWorkgroupSubgroups >= MATRIX_SUBGROUPS &&
           MATRIX_SUBGROUPS * can->subgroup_size <=
               can->properties.limits.maxComputeWorkGroupInvocations &&
           limits.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT &&
           MATRIX_SUBGROUPS * can->subgroup_size <=
               can->properties.limits.maxComputeWorkGroupSize[0];
}

static bool divides_16(uint32_t side) {
    return side == 8 || side == 16;
}

/* The largest shape that multiplies f16 into f32. */
static void choose_matrix(VkInstance instance, VkPhysicalDevice physical, device_abilities *can) {
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vkGetInstanceProcAddr(
            instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    VkCooperativeMatrixPropertiesKHR shapes[64];
    uint32_t count = COUNT(shapes);
    for (uint32_t i = 0; i < count; i++) {
        shapes[i] = (VkCooperativeMatrixPropertiesKHR){
            .sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
    }
    if (!has_matrix_features(physical, can) || list(physical, &count, shapes) < 0) {
        return;
    }
    for (const VkCooperativeMatrixPropertiesKHR *s = shapes; s < shapes + count; s++) {
        if (s->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && s->BType == s->AType &&
            s->CType == VK_COMPONENT_TYPE_FLOAT32_KHR && s->ResultType == s->CType &&
            s->scope == VK_SCOPE_SUBGROUP_KHR && divides_16(s->MSize) && divides_16(s->NSize) &&
            divides_16(s->KSize) && s->MSize <= can->subgroup_size &&
            s->MSize * s->NSize * s->KSize > can->matrix.m * can->matrix.n * can->matrix.k) {
            can->matrix.m = s->MSize;
            can->matrix.n = s->NSize;
            can->matrix.k = s->KSize;
        }
    }
}
#else
static void choose_matrix(VkInstance instance, VkPhysicalDevice physical, device_abilities *can) {
    (void)instance, (void)physical, (void)can;
}
#endif

/* Other drivers offer them on cards that have no units for them, or slow ones. Intel's are fast
 * from Xe2 on, which is the first without subgroups of 8. */
static bool has_fast_matrices(VkPhysicalDevice physical, const device_abilities *can) {
    VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
        STRUCT(SUBGROUP_SIZE_CONTROL_PROPERTIES)};
    VkPhysicalDeviceDriverProperties driver = {
        STRUCT(DRIVER_PROPERTIES), .pNext = is_version(can, VK_API_VERSION_1_3) ? &sizes : NULL};
    vkGetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){STRUCT(PROPERTIES_2), .pNext = &driver});
    return driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
           driver.driverID == VK_DRIVER_ID_MESA_RADV ||
           (can->properties.vendorID == INTEL && sizes.minSubgroupSize >= 16);
}

tenon_status find_abilities(VkInstance instance, VkPhysicalDevice physical, const tenon_host *host,
                            device_abilities *can, tenon_error *error) {
    int dot = UNSET, matrix = UNSET, workgroups = INT32_MAX, reverse = 0;
    TRY(read_option(host, "integer_dot", 0, 1, &dot, error));
    TRY(read_option(host, "cooperative_matrix", 0, 1, &matrix, error));
    TRY(read_option(host, "workgroups", 1, INT32_MAX, &workgroups, error));
    TRY(read_option(host, "reverse", 0, 1, &reverse, error));

    *can = (device_abilities){.reverses = reverse == 1};
    vkGetPhysicalDeviceProperties(physical, &can->properties);
    can->workgroup_limit =
        MIN((uint32_t)workgroups, can->properties.limits.maxComputeWorkGroupCount[0]);
    TRY(tuning_read(host, can->properties.vendorID == NVIDIA, &can->tuned, error));
    const char *lack = read_essentials(physical, can);
    if (!lack) {
        find_budget(physical, can);
        can->cores = count_cores(physical, can);
        can->integer_dot = dot != 0 && can_use_integer_dot(physical, can, dot == 1);
        if (matrix == 1 || (matrix == UNSET && has_fast_matrices(physical, can))) {
            choose_matrix(instance, physical, can);
        }
        lack = dot == 1 && !can->integer_dot   ? "integer dot products, in this build"
               : matrix == 1 && !can->matrix.m ? "cooperative matrices, in this build"
                                               : NULL;
    }
    return lack ? TENON_FAIL(error, TENON_UNSUPPORTED, "%s lacks %s", can->properties.deviceName,
                             lack)
                : TENON_OK;
}

tenon_status create_logical_device(VkPhysicalDevice physical, const device_abilities *can,
                                   VkDevice *logical, tenon_error *error) {
    bool has_matrix = can->matrix.m;
    VkPhysicalDeviceVulkan11Features older = {STRUCT(VULKAN_1_1_FEATURES),
                                              .storageBuffer16BitAccess = true};
    VkPhysicalDeviceVulkan12Features newer = {
        STRUCT(VULKAN_1_2_FEATURES),     .pNext = &older,
        .storageBuffer8BitAccess = true, .bufferDeviceAddress = true,
        .timelineSemaphore = true,       .shaderFloat16 = has_matrix,
        .vulkanMemoryModel = has_matrix, .vulkanMemoryModelDeviceScope = has_matrix};
    void *features = &newer;
    const char *extensions[2];
    uint32_t count = 0;
    VkPhysicalDeviceShaderIntegerDotProductFeatures dot = {
        STRUCT(SHADER_INTEGER_DOT_PRODUCT_FEATURES), .pNext = features,
        .shaderIntegerDotProduct = true};
    if (can->integer_dot) {
        features = &dot;
        if (!is_version(can, VK_API_VERSION_1_3)) {
            extensions[count++] = VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME;
        }
    }
#if HAVE_GLSL_COOPERATIVE_MATRIX
    VkPhysicalDeviceSubgroupSizeControlFeatures sizes = {
        STRUCT(SUBGROUP_SIZE_CONTROL_FEATURES), .pNext = features, .subgroupSizeControl = true,
        .computeFullSubgroups = true};
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix = {
        STRUCT(COOPERATIVE_MATRIX_FEATURES_KHR), .pNext = &sizes, .cooperativeMatrix = true};
    if (has_matrix) {
        features = &matrix;
        extensions[count++] = VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME;
    }
#endif
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = can->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = count,
                               .ppEnabledExtensionNames = extensions,
                               .pEnabledFeatures =
                                   &(VkPhysicalDeviceFeatures){.shaderInt64 = true}};
    return status_of(vkCreateDevice(physical, &info, NULL, logical), "open the device", error);
}
