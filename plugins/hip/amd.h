/* AMD's HIP runtime, as cuda/driver.h needs it. HIP has most of CUDA's interface under other names,
 * and the code that the two plugins share uses CUDA's. */
#ifndef HIP_AMD_H
#define HIP_AMD_H

#include <hip/hip_runtime_api.h>
#include <stdbool.h>

/* Some headers deprecate hipHostMalloc, for a function that older runtimes lack. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define VENDOR "AMD"
#define INTERFACE "HIP"
#define DRIVER "HIP runtime"
#define QUOTED(text) #text
#define LIBRARY_OF(major) "libamdhip64.so." QUOTED(major)
#define DRIVER_LIBRARY LIBRARY_OF(HIP_VERSION_MAJOR)
#define IMAGE_LIST "plugins/hip/images.inc"

#define VENDOR_FUNCTIONS(EACH)                                                                     \
    EACH(hipDeviceGetPCIBusId)                                                                     \
    EACH(hipGetDevice)                                                                             \
    EACH(hipGetDeviceProperties)                                                                   \
    EACH(hipGetErrorString)                                                                        \
    EACH(hipMemcpyPeerAsync)                                                                       \
    EACH(hipModuleLaunchKernel)                                                                    \
    EACH(hipRuntimeGetVersion)                                                                     \
    EACH(hipSetDevice)

typedef struct vendor_state {
    bool has_wide_waves; /* of 64 */
} vendor_state;

typedef hipDevice_t CUdevice;
typedef hipDeviceptr_t CUdeviceptr;
typedef hipError_t CUresult;
typedef hipEvent_t CUevent;
typedef hipFunction_t CUfunction;
typedef hipGraph_t CUgraph;
typedef hipGraphExec_t CUgraphExec;
typedef hipGraphNode_t CUgraphNode;
typedef hipModule_t CUmodule;
typedef hipStream_t CUstream;

#define CUDA_ERROR_NOT_FOUND hipErrorNotFound
#define CUDA_ERROR_NO_DEVICE hipErrorNoDevice
#define CUDA_ERROR_OUT_OF_MEMORY hipErrorOutOfMemory
#define CUDA_SUCCESS hipSuccess
#define CU_EVENT_DISABLE_TIMING hipEventDisableTiming
#define CU_MEMHOSTALLOC_DEVICEMAP (hipHostMallocMapped | hipHostMallocCoherent)
#define CU_STREAM_NON_BLOCKING hipStreamNonBlocking

#define cuDeviceGet hipDeviceGet
#define cuDeviceGetCount hipGetDeviceCount
#define cuEventCreate hipEventCreateWithFlags
#define cuEventDestroy hipEventDestroy
#define cuEventRecord hipEventRecord
#define cuEventSynchronize hipEventSynchronize
#define cuGraphAddKernelNode hipGraphAddKernelNode
#define cuGraphCreate hipGraphCreate
#define cuGraphDestroy hipGraphDestroy
#define cuGraphExecDestroy hipGraphExecDestroy
#define cuGraphInstantiateWithFlags hipGraphInstantiateWithFlags
#define cuGraphLaunch hipGraphLaunch
#define cuInit hipInit
#define cuMemAlloc hipMalloc
#define cuMemFree hipFree
#define cuMemFreeHost hipHostFree
#define cuMemGetInfo hipMemGetInfo
#define cuMemHostAlloc hipHostMalloc
#define cuMemcpyDtoDAsync hipMemcpyDtoDAsync
#define cuMemcpyDtoHAsync hipMemcpyDtoHAsync
#define cuMemcpyHtoDAsync hipMemcpyHtoDAsync
#define cuMemsetD32Async hipMemsetD32Async
#define cuMemsetD8Async hipMemsetD8Async
#define cuModuleGetFunction hipModuleGetFunction
#define cuModuleLoadData hipModuleLoadData
#define cuModuleUnload hipModuleUnload
#define cuStreamCreate hipStreamCreateWithFlags
#define cuStreamDestroy hipStreamDestroy
#define cuStreamSynchronize hipStreamSynchronize
#define cuStreamWaitEvent hipStreamWaitEvent

#endif
