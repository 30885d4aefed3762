/* Stands in front of malloc and its kin, mmap and pthread_create for the whole process, libraries
 * and plugins included. They fail as faults.h says, and what they give is counted. */
#ifndef TESTS_ENDURANCE_ALLOCATOR_H
#define TESTS_ENDURANCE_ALLOCATOR_H

#include <stdint.h>

struct holdings {
    int64_t blocks, heap_bytes, mapped_bytes;
};

/* Starts the count from nothing. */
void allocator_watch(void);
/* What has been taken since, and not given back. */
struct holdings allocator_holdings(void);

#endif
