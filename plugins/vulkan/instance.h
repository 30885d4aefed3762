/* The instance that one context's devices share, since making one starts every installed driver. */
#ifndef VULKAN_INSTANCE_H
#define VULKAN_INSTANCE_H

#include "status.h"

#include <tenon/plugin_host.h>

tenon_status instance_retain(const tenon_host *host, VkInstance *instance, tenon_error *error);
/* Accepts null. */
void instance_release(VkInstance instance);

#endif
