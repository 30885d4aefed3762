/* HIP's runtime, over the CUDA stand-in's driver, whose error numbers HIP shares. A thread starts
 * on a card that is the application's, where every call fails. */
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#include "cuda/stand_in/launch.h"

#include <elf.h>
#include <stdio.h>

enum { APPLICATIONS_CARD = 99, FIRST_WITH_WAVES_OF_32 = 0x1000 };

int shared_bytes_of_card(void) {
    return 64 << 10;
}

/* From "EF_AMDGPU_MACH Values" in LLVM's guide to the AMDGPU backend. */
CUresult find_code(const void *image, int *version) {
    static const int machines[256] = {
        [0x2f] = 0x906,  [0x30] = 0x908,  [0x3f] = 0x90a,  [0x4c] = 0x942,  [0x4f] = 0x950,
        [0x36] = 0x1030, [0x37] = 0x1031, [0x38] = 0x1032, [0x39] = 0x1033, [0x3e] = 0x1034,
        [0x3d] = 0x1035, [0x45] = 0x1036, [0x41] = 0x1100, [0x46] = 0x1101, [0x47] = 0x1102,
        [0x44] = 0x1103, [0x43] = 0x1150, [0x4a] = 0x1151, [0x55] = 0x1152, [0x58] = 0x1153,
        [0x48] = 0x1200, [0x4e] = 0x1201};
    const Elf64_Ehdr *header = image;
    REQUIRE(memcmp(image, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_AMDGPU,
            CUDA_ERROR_INVALID_IMAGE);
    *version = machines[header->e_flags % 256];
    return *version == stand_in.capability ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

const char *hipGetErrorString(hipError_t hipError) {
    const char *text;
    return cuGetErrorString((CUresult)hipError, &text) ? "unknown error" : text;
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = (int)(stand_in.driver / 1000 * 10000000 + stand_in.driver % 1000 * 10000);
    return hipSuccess;
}

hipError_t hipGetDevice(int *deviceId) {
    *deviceId = current_context() ? (int)(current_context() - context_of(0)) : APPLICATIONS_CARD;
    return hipSuccess;
}

hipError_t hipSetDevice(int deviceId) {
    REQUIRE(deviceId < stand_in.cards || deviceId == APPLICATIONS_CARD, hipErrorInvalidDevice);
    set_context(deviceId == APPLICATIONS_CARD ? NULL : context_of(deviceId));
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
    *prop = (hipDeviceProp_t){.sharedMemPerBlock = shared_bytes_of_card(),
                              .warpSize = stand_in.capability < FIRST_WITH_WAVES_OF_32 ? 64 : 32,
                              .clockRate = 1500000,
                              .memoryClockRate = 1250000,
                              .memoryBusWidth = 384,
                              .multiProcessorCount = (int)stand_in.multiprocessors,
                              .integrated = (int)stand_in.integrated};
    snprintf(prop->gcnArchName, sizeof prop->gcnArchName, "gfx%x%s", (int)stand_in.capability,
             prop->warpSize == 64 ? ":sramecc+:xnack-" : "");
    return (hipError_t)cuDeviceGetName(prop->name, sizeof prop->name, deviceId);
}

hipError_t hipDeviceGetPCIBusId(char *pciBusId, int len, int device) {
    snprintf(pciBusId, len, "0001:%02x:00.2", 0xc3 + device);
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname) {
    CUresult result = cuModuleGetFunction((CUfunction *)function, (CUmodule)module, kname);
    if (result == CUDA_SUCCESS) {
        ((CUfunction)*function)->shared_limit = shared_bytes_of_card();
    }
    return (hipError_t)result;
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra) {
    REQUIRE((uint64_t)gridDimX * blockDimX <= UINT32_MAX, hipErrorInvalidConfiguration);
    CUlaunchConfig config = {gridDimX,  gridDimY,  gridDimZ,       blockDimX,
                             blockDimY, blockDimZ, sharedMemBytes, .hStream = (CUstream)stream};
    return (hipError_t)cuLaunchKernelEx(&config, (CUfunction)f, kernelParams, extra);
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipKernelNodeParams *pNodeParams) {
    dim3 grid = pNodeParams->gridDim, block = pNodeParams->blockDim;
    CUDA_KERNEL_NODE_PARAMS node = {pNodeParams->func,
                                    grid.x,
                                    grid.y,
                                    grid.z,
                                    block.x,
                                    block.y,
                                    block.z,
                                    pNodeParams->sharedMemBytes,
                                    pNodeParams->kernelParams,
                                    .extra = pNodeParams->extra};
    return (hipError_t)cuGraphAddKernelNode((CUgraphNode *)pGraphNode, (CUgraph)graph,
                                            (const CUgraphNode *)pDependencies, numDependencies,
                                            &node);
}

hipError_t hipMemcpyPeerAsync(void *dst, int dstDeviceId, const void *src, int srcDevice,
                              size_t sizeBytes, hipStream_t stream) {
    return (hipError_t)cuMemcpyPeerAsync((uintptr_t)dst, context_of(dstDeviceId), (uintptr_t)src,
                                         context_of(srcDevice), sizeBytes, (CUstream)stream);
}

/* The rest take what their namesakes do, but for the types of handles. */
#define SAME(name, parameters, call)                                                               \
    hipError_t name parameters {                                                                   \
        return (hipError_t)(call);                                                                 \
    }

#if HIP_VERSION_MAJOR >= 7
#define HOST_SOURCE const void
#else
#define HOST_SOURCE void
#endif

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
SAME(hipInit, (unsigned flags), cuInit(flags))
SAME(hipGetDeviceCount, (int *count), cuDeviceGetCount(count))
SAME(hipDeviceGet, (hipDevice_t * card, int number), cuDeviceGet(card, number))
SAME(hipModuleLoadData, (hipModule_t * made, const void *image),
     cuModuleLoadData((CUmodule *)made, image))
SAME(hipModuleUnload, (hipModule_t it), cuModuleUnload((CUmodule)it))
SAME(hipEventCreateWithFlags, (hipEvent_t * made, unsigned flags),
     cuEventCreate((CUevent *)made, flags))
SAME(hipEventDestroy, (hipEvent_t it), cuEventDestroy((CUevent)it))
SAME(hipEventRecord, (hipEvent_t it, hipStream_t s), cuEventRecord((CUevent)it, (CUstream)s))
SAME(hipEventSynchronize, (hipEvent_t it), cuEventSynchronize((CUevent)it))
SAME(hipGraphCreate, (hipGraph_t * made, unsigned flags), cuGraphCreate((CUgraph *)made, flags))
SAME(hipGraphDestroy, (hipGraph_t it), cuGraphDestroy((CUgraph)it))
SAME(hipGraphExecDestroy, (hipGraphExec_t it), cuGraphExecDestroy((CUgraphExec)it))
SAME(hipGraphInstantiateWithFlags,
     (hipGraphExec_t * made, hipGraph_t graph, unsigned long long flags),
     cuGraphInstantiateWithFlags((CUgraphExec *)made, (CUgraph)graph, flags))
SAME(hipGraphLaunch, (hipGraphExec_t it, hipStream_t s),
     cuGraphLaunch((CUgraphExec)it, (CUstream)s))
SAME(hipMalloc, (void **made, size_t bytes), cuMemAlloc((CUdeviceptr *)made, bytes))
SAME(hipFree, (void *it), cuMemFree((uintptr_t)it))
SAME(hipHostMalloc, (void **made, size_t bytes, unsigned flags), cuMemHostAlloc(made, bytes, flags))
SAME(hipHostFree, (void *it), cuMemFreeHost(it))
SAME(hipMemGetInfo, (size_t * unused, size_t *all), cuMemGetInfo(unused, all))
SAME(hipMemcpyDtoDAsync, (void *to, hipDeviceptr_t from, size_t bytes, hipStream_t s),
     cuMemcpyDtoDAsync((uintptr_t)to, (uintptr_t)from, bytes, (CUstream)s))
SAME(hipMemcpyDtoHAsync, (void *to, hipDeviceptr_t from, size_t bytes, hipStream_t s),
     cuMemcpyDtoHAsync(to, (uintptr_t)from, bytes, (CUstream)s))
SAME(hipMemcpyHtoDAsync, (void *to, HOST_SOURCE *from, size_t bytes, hipStream_t s),
     cuMemcpyHtoDAsync((uintptr_t)to, from, bytes, (CUstream)s))
SAME(hipMemsetD32Async, (void *to, int value, size_t count, hipStream_t s),
     cuMemsetD32Async((uintptr_t)to, value, count, (CUstream)s))
SAME(hipMemsetD8Async, (void *to, unsigned char value, size_t count, hipStream_t s),
     cuMemsetD8Async((uintptr_t)to, value, count, (CUstream)s))
SAME(hipStreamCreateWithFlags, (hipStream_t * made, unsigned flags),
     cuStreamCreate((CUstream *)made, flags))
SAME(hipStreamDestroy, (hipStream_t it), cuStreamDestroy((CUstream)it))
SAME(hipStreamSynchronize, (hipStream_t it), cuStreamSynchronize((CUstream)it))
SAME(hipStreamWaitEvent, (hipStream_t s, hipEvent_t event, unsigned flags),
     cuStreamWaitEvent((CUstream)s, (CUevent)event, flags))
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
