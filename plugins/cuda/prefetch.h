/* Between two short kernels the card's memory would stand idle. So as a launch ends, it asks for
 * the first weights of a later one to come into the L2 cache. */
#ifndef CUDA_PREFETCH_H
#define CUDA_PREFETCH_H

#include "program.h"

/* Fills in each step's `ahead`. */
void plan_prefetches(program *p);

#endif
