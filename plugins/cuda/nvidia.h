/* NVIDIA's driver, as driver.h needs it. hip/amd.h is the counterpart. */
#ifndef CUDA_NVIDIA_H
#define CUDA_NVIDIA_H

#include <cuda.h>

#define VENDOR "NVIDIA"
#define INTERFACE "CUDA"
#define DRIVER "NVIDIA driver"
#define DRIVER_LIBRARY "libcuda.so.1"
#define IMAGE_LIST "plugins/cuda/images.inc"

/* All are in CUDA 12.0. */
#define VENDOR_FUNCTIONS(EACH)                                                                     \
    EACH(cuCtxPopCurrent)                                                                          \
    EACH(cuCtxPushCurrent)                                                                         \
    EACH(cuDeviceGetAttribute)                                                                     \
    EACH(cuDeviceGetName)                                                                          \
    EACH(cuDeviceGetUuid_v2)                                                                       \
    EACH(cuDevicePrimaryCtxRelease)                                                                \
    EACH(cuDevicePrimaryCtxRetain)                                                                 \
    EACH(cuFuncGetAttribute)                                                                       \
    EACH(cuFuncSetAttribute)                                                                       \
    EACH(cuGetErrorString)                                                                         \
    EACH(cuLaunchKernelEx)                                                                         \
    EACH(cuMemcpyPeerAsync)

/* CUgraphEdgeData, which cuda.h has only from 12.3. */
typedef struct graph_edge {
    unsigned char from_port, to_port, type, reserved[5];
} graph_edge;

typedef struct vendor_state {
    CUcontext context; /* the card's primary one, which the application shares */
    int code_version;  /* 80 if the code in use was written for compute capability 8.0 */
    /* cuGraphAddDependencies_v2, which a driver before 12.3 lacks. */
    CUresult (*add_graph_edges)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const graph_edge *kinds, size_t count);
} vendor_state;

#endif
