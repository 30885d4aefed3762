/* The sizes of batch that the devices were compiled for, and that a prompt is best cut into. */
#ifndef BATCH_BATCH_SIZES_H
#define BATCH_BATCH_SIZES_H

#include <stdbool.h>
#include <tenon/plan.h>

enum { MOST_BATCH_SIZES = 8 };

typedef struct batch_sizes {
    uint32_t sizes[MOST_BATCH_SIZES];   /* 0 for none */
    uint64_t devices[MOST_BATCH_SIZES]; /* a bit for each that has stated the size */
} batch_sizes;

batch_sizes find_batch_sizes(const tenon_context *context);
/* The largest that is at most `most`, or 0. */
uint32_t largest_batch_size(const batch_sizes *all, uint32_t most);
/* Forgets the size, and returns false, if its plan gives none of its devices a node. */
bool keep_batch_size(batch_sizes *all, uint32_t size, const tenon_plan *plan);

#endif
