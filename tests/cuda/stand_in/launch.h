/* One launch of a kernel, as a stream or a graph holds it. */
#ifndef STAND_IN_LAUNCH_H
#define STAND_IN_LAUNCH_H

#include "driver.h"
#include "threads.h"

struct CUfunc_st {
    stand_in_kernel *kernel;
    CUcontext context;
    int code_version, shared_limit;
};

typedef struct kernel_launch {
    struct CUfunc_st function;
    uint32_t blocks, threads, shared_bytes;
    uint64_t parameters[256];
} kernel_launch;

/* Holds it to the card's limits, and copies its parameters. */
CUresult describe_launch(kernel_launch *launch, const CUDA_KERNEL_NODE_PARAMS *given);
stream_task run_launch;

#endif
