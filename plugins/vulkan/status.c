#include "status.h"

tenon_status status_of(VkResult result, const char *action, tenon_error *error) {
    switch (result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE:
        return TENON_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return TENON_FAIL(error, TENON_NO_MEMORY, "cannot %s: out of host memory", action);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return TENON_FAIL(error, TENON_NO_MEMORY, "cannot %s: out of device memory", action);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        return TENON_FAIL(error, TENON_NOT_FOUND, "no Vulkan driver is installed");
    case VK_ERROR_DEVICE_LOST:
        return TENON_FAIL(error, TENON_DEVICE_FAILED, "cannot %s: the device was lost", action);
    default:
        return TENON_FAIL(error, TENON_DEVICE_FAILED, "cannot %s: Vulkan error %d", action, result);
    }
}
