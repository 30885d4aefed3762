/* The memory plan: blocks share bytes when their lives do not meet. */
#ifndef HOST_LIFETIMES_H
#define HOST_LIFETIMES_H

#include <stdint.h>

struct lifetime {
    struct lifetime *next; /* the caller's list, in order of first use */
    uint64_t bytes;
    uint32_t first, last; /* both included */
    uint64_t offset;      /* the result */
    struct lifetime *above;
};

/* Gives each block of the list an aligned offset, and returns the bytes that they need in all. */
uint64_t lay_out_lifetimes(struct lifetime *list, uint64_t alignment);

#endif
