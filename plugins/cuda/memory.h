#ifndef CUDA_MEMORY_H
#define CUDA_MEMORY_H

#include <tenon/plugin_memory.h>

/* A handle is the address of the memory on the card. */
extern const tenon_memory_table cuda_memory_table;

#endif
