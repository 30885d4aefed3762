/* Host memory for tensors. */
#ifndef HOST_PAGES_H
#define HOST_PAGES_H

#include <stdint.h>

enum { HOST_ALIGNMENT = 64 };

/* Zeroed and aligned; null when out of memory. Large blocks take no room until they are touched. */
void *pages_allocate(uint64_t bytes);
/* Accepts null. */
void pages_release(void *memory, uint64_t bytes);

#endif
