#ifndef VULKAN_STATUS_H
#define VULKAN_STATUS_H

#include "gpu/common.h"

#include <vulkan/vulkan.h>

/* `action` completes "cannot ...". */
tenon_status status_of(VkResult result, const char *action, tenon_error *error);

#define STRUCT(name) .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

#endif
