/* Host memory for tensors. */
#ifndef HOST_PAGES_H
#define HOST_PAGES_H

#include <stdint.h>

/* A block of MAPPED_FROM bytes or more shares no page with another. */
enum { MAPPED_FROM = 256 << 10 };

enum { HOST_ALIGNMENT = 64 };

/* Zeroed and aligned; null when out of memory. Large blocks take no room until they are touched. */
void *pages_allocate(uint64_t bytes);
/* For a block of which only scattered parts may be touched: huge pages would make it all resident.
 */
void pages_keep_small(void *memory, uint64_t bytes);
/* Accepts null. */
void pages_release(void *memory, uint64_t bytes);

#endif
