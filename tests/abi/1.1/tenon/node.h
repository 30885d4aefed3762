/* One op with its operands, what a device is, and what it answers when asked about a node. */
#ifndef TENON_NODE_H
#define TENON_NODE_H

#include <tenon/operand.h>
#include <tenon/ops.h>

#define TENON_MAX_INPUTS 8

/* A node that reaches a plugin is valid, has a non-empty output, and has every input slot that
 * its op defines. Inside a segment, an input that is exactly an earlier node's result is the same
 * pointer as that node's `output`. */
typedef struct tenon_node {
    uint32_t size;
    uint32_t op;
    const char *name;   /* for messages; an application may leave it null */
    const void *params; /* the op's sized struct, or null if it has none */
    const tenon_operand *output;
    const tenon_operand *const *inputs; /* null for an absent optional input */
    uint32_t input_count;
} tenon_node;

/* A device's offer to run a node. It holds for any later offset or home of the operands. */
typedef struct tenon_bid {
    uint32_t size;
    /* From the node's bytes and operations and the device's nominal rates, never from timing. */
    uint64_t nanoseconds;
    uint64_t workspace_bytes;
    uint64_t thread_workspace_bytes; /* host memory needed by each thread */

    /* 1.1: check `size` first. */
    uint64_t first_nanoseconds; /* more for the first run, such as compiling; 0 if that is cached */
    /* The significant bits to which it rounds values, the sign's included for integers: 8 for int8
     * and bf16, 11 for f16, 24 for f32. Zero stands for the fewest that `tenon check` allows. */
    uint32_t precision;
} tenon_bid;

enum {
    TENON_ROLE_CPU = 1,
    TENON_ROLE_ACCELERATOR = 2,
    TENON_ROLE_REFERENCE = 3 /* the last resort: never chosen by cost */
};

enum {
    TENON_DEVICE_SOFTWARE = 1,      /* emulated on the CPU: opened only when named */
    TENON_DEVICE_SHARED_MEMORY = 2, /* its memory comes out of the host's */
    /* 1.1. A row of a result has the same bits whatever other rows, columns or queries its node
     * has, fused or not and on any number of threads; and a query's, whatever hidden cells follow
     * its own. It need not hold for attention over values whose rows are not dense. */
    TENON_DEVICE_SAME_BITS = 4,
    /* 1.1. Only in a report: it has no memory of its own, and works in the host's. */
    TENON_DEVICE_IN_HOST_MEMORY = 8
};

#endif
