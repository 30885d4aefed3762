#ifndef VULKAN_TRANSFERS_H
#define VULKAN_TRANSFERS_H

#include <tenon/plugin_memory.h>

extern const tenon_memory_table vulkan_memory_table;

#endif
