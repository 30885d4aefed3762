/* NVIDIA's driver, which is opened at run time so that the plugin loads without it. */
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include "gpu/common.h"

#include <cuda.h>

/* All are in CUDA 12.0. cuda.h renames some by macros, which rename the fields below alike. */
#define DRIVER_FUNCTIONS(EACH)                                                                     \
    EACH(cuCtxPopCurrent)                                                                          \
    EACH(cuCtxPushCurrent)                                                                         \
    EACH(cuDeviceGet)                                                                              \
    EACH(cuDeviceGetAttribute)                                                                     \
    EACH(cuDeviceGetCount)                                                                         \
    EACH(cuDeviceGetName)                                                                          \
    EACH(cuDeviceGetUuid_v2)                                                                       \
    EACH(cuDevicePrimaryCtxRelease)                                                                \
    EACH(cuDevicePrimaryCtxRetain)                                                                 \
    EACH(cuEventCreate)                                                                            \
    EACH(cuEventDestroy)                                                                           \
    EACH(cuEventRecord)                                                                            \
    EACH(cuEventSynchronize)                                                                       \
    EACH(cuFuncGetAttribute)                                                                       \
    EACH(cuFuncSetAttribute)                                                                       \
    EACH(cuGetErrorString)                                                                         \
    EACH(cuGraphAddKernelNode)                                                                     \
    EACH(cuGraphCreate)                                                                            \
    EACH(cuGraphDestroy)                                                                           \
    EACH(cuGraphExecDestroy)                                                                       \
    EACH(cuGraphInstantiateWithFlags)                                                              \
    EACH(cuGraphLaunch)                                                                            \
    EACH(cuInit)                                                                                   \
    EACH(cuLaunchKernelEx)                                                                         \
    EACH(cuMemAlloc)                                                                               \
    EACH(cuMemFree)                                                                                \
    EACH(cuMemFreeHost)                                                                            \
    EACH(cuMemGetInfo)                                                                             \
    EACH(cuMemHostAlloc)                                                                           \
    EACH(cuMemcpyDtoDAsync)                                                                        \
    EACH(cuMemcpyDtoHAsync)                                                                        \
    EACH(cuMemcpyHtoDAsync)                                                                        \
    EACH(cuMemcpyPeerAsync)                                                                        \
    EACH(cuMemsetD32Async)                                                                         \
    EACH(cuMemsetD8Async)                                                                          \
    EACH(cuModuleGetFunction)                                                                      \
    EACH(cuModuleLoadData)                                                                         \
    EACH(cuModuleUnload)                                                                           \
    EACH(cuStreamCreate)                                                                           \
    EACH(cuStreamDestroy)                                                                          \
    EACH(cuStreamSynchronize)                                                                      \
    EACH(cuStreamWaitEvent)

/* CUgraphEdgeData, which cuda.h has only from 12.3. */
typedef struct graph_edge {
    unsigned char from_port, to_port, type, reserved[5];
} graph_edge;

typedef struct cuda_driver {
    void *library;
    int version; /* 12040 for CUDA 12.4 */
#define FIELD(name) __typeof__ (&(name))(name);
    DRIVER_FUNCTIONS(FIELD)
#undef FIELD
    /* cuGraphAddDependencies_v2, which a driver before 12.3 lacks. */
    CUresult (*add_graph_edges)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const graph_edge *kinds, size_t count);
} cuda_driver;

/* Starts it too. Close it even after a failure. */
tenon_status driver_open(cuda_driver *driver, tenon_error *error);
void driver_close(cuda_driver *driver);

/* `action` completes "cannot ...". */
tenon_status status_of(const cuda_driver *driver, CUresult result, const char *action,
                       tenon_error *error);

/* Evaluates to the status of a call. */
#define CALL(driver, function_call, action, error)                                                 \
    status_of((driver), (driver)->function_call, (action), (error))

/* An address on the card, as kernels and the host's handles hold it. */
static inline void *as_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

#endif
