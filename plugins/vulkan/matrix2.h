/* Finding NV's second version of cooperative matrices. */
#ifndef VULKAN_MATRIX2_H
#define VULKAN_MATRIX2_H

#include "status.h"

/* How its shader moves a matrix. Only the first is meant to be fast. */
enum { MATRIX2_BY_TENSORS = 1, MATRIX2_BY_ELEMENTS = 2 };
enum { MATRIX2_THREADS = 256, MATRIX2_SIDE = 128 }; /* by tensors */

/* The best that a device with the first version and the extension has, or 0. */
int find_matrix2(VkInstance instance, VkPhysicalDevice physical);

#endif
