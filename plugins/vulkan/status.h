#ifndef VULKAN_STATUS_H
#define VULKAN_STATUS_H

#include <stdbool.h>
#include <tenon/base.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns from the calling function unless the status is TENON_OK. */
#define TRY(status)                                                                                \
    do {                                                                                           \
        tenon_status tried = (status);                                                             \
        if (tried != TENON_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* `action` completes "cannot ...". */
tenon_status status_of(VkResult result, const char *action, tenon_error *error);

#endif
