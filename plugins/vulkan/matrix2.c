#include "matrix2.h"

#if HAVE_GLSL_COOPERATIVE_MATRIX2
enum { OWN_SHARED_BYTES = 12288 };

/* Whether f16 multiplies into f32 for any multiples of `side` by `side` by 16. */
static bool has_shape(VkInstance instance, VkPhysicalDevice physical, VkScopeKHR scope,
                      uint32_t side) {
    PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV)
            vkGetInstanceProcAddr(
                instance, "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV");
    VkCooperativeMatrixFlexibleDimensionsPropertiesNV shapes[128], *s;
    uint32_t count = COUNT(shapes);
    for (s = shapes; s < shapes + count; s++) {
        *s = (VkCooperativeMatrixFlexibleDimensionsPropertiesNV){
            .sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV};
    }
    if (!list || list(physical, &count, shapes) < 0) {
        return false;
    }
    for (s = shapes; s < shapes + count; s++) {
        if (s->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && s->BType == s->AType &&
            s->CType == VK_COMPONENT_TYPE_FLOAT32_KHR && s->ResultType == s->CType &&
            s->scope == scope &&
            (scope == VK_SCOPE_SUBGROUP_KHR || s->workgroupInvocations == MATRIX2_THREADS) &&
            side % s->MGranularity == 0 && side % s->NGranularity == 0 &&
            16 % s->KGranularity == 0) {
            return true;
        }
    }
    return false;
}

int find_matrix2(VkInstance instance, VkPhysicalDevice physical) {
    VkPhysicalDeviceCooperativeMatrix2FeaturesNV has = {STRUCT(COOPERATIVE_MATRIX_2_FEATURES_NV)};
    VkPhysicalDeviceCooperativeMatrix2PropertiesNV most = {
        STRUCT(COOPERATIVE_MATRIX_2_PROPERTIES_NV)};
    VkPhysicalDeviceProperties2 all = {STRUCT(PROPERTIES_2), .pNext = &most};
    vkGetPhysicalDeviceFeatures2(physical,
                                 &(VkPhysicalDeviceFeatures2){STRUCT(FEATURES_2), .pNext = &has});
    vkGetPhysicalDeviceProperties2(physical, &all);
    if (!has.cooperativeMatrixFlexibleDimensions || !has.cooperativeMatrixPerElementOperations) {
        return 0;
    }
    if (has.cooperativeMatrixWorkgroupScope && has.cooperativeMatrixTensorAddressing &&
        has.cooperativeMatrixBlockLoads &&
        most.cooperativeMatrixFlexibleDimensionsMaxDimension >= MATRIX2_SIDE &&
        most.cooperativeMatrixWorkgroupScopeReservedSharedMemory + OWN_SHARED_BYTES <=
            all.properties.limits.maxComputeSharedMemorySize &&
        has_shape(instance, physical, VK_SCOPE_WORKGROUP_KHR, MATRIX2_SIDE / 2)) {
        return MATRIX2_BY_TENSORS;
    }
    return has_shape(instance, physical, VK_SCOPE_SUBGROUP_KHR, 16) ? MATRIX2_BY_ELEMENTS : 0;
}
#else
int find_matrix2(VkInstance instance, VkPhysicalDevice physical) {
    (void)instance, (void)physical;
    return 0;
}
#endif
