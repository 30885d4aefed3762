/* Finds the nodes that can run as one group of matmuls. */
#ifndef CPU_FUSION_H
#define CPU_FUSION_H

#include "matmul.h"

/* Returns how many of the first nodes `group` now stands for; 0 if they start no group. */
uint32_t cpu_fuse(const cpu_kernels *kernels, const tenon_node *const *nodes, uint32_t count,
                  cpu_matmul_group *group);

#endif
