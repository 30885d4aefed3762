/* The nodes that can run as one group of matmuls, and the claims of those and of state trips. */
#ifndef CPU_FUSION_H
#define CPU_FUSION_H

#include "matmul.h"

#include <tenon/plugin_claim.h>

extern const tenon_claim_table cpu_claim_table;

/* Whether `group` now stands for all these nodes. */
bool cpu_fuse(const cpu_kernels *kernels, const tenon_node *const *nodes, uint32_t count,
              cpu_matmul_group *group);

#endif
