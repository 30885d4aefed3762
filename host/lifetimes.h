/* The memory plan: blocks share bytes when their lives do not meet. */
#ifndef HOST_LIFETIMES_H
#define HOST_LIFETIMES_H

#include <stdbool.h>
#include <stdint.h>

struct lifetime {
    struct lifetime *next; /* the caller's list, in order of first use */
    uint64_t bytes;
    uint32_t first, last; /* both included */
    uint64_t offset;      /* the result */
};

/* Gives each block of the list an aligned offset, in linear time, and sets the bytes that they need
 * in all. False when out of memory. */
bool lay_out_lifetimes(struct lifetime *list, uint64_t alignment, uint64_t *total);

#endif
