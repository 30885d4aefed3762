/* The card's driver, which is opened at run time so that the plugin loads without it. */
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include "gpu/common.h"

#ifdef FOR_HIP
#include "hip/amd.h"
#else
#include "nvidia.h"
#endif

/* Those that both vendors have. Their headers rename some by macros, which rename the fields below
 * alike. */
#define DRIVER_FUNCTIONS(EACH)                                                                     \
    EACH(cuDeviceGet)                                                                              \
    EACH(cuDeviceGetCount)                                                                         \
    EACH(cuEventCreate)                                                                            \
    EACH(cuEventDestroy)                                                                           \
    EACH(cuEventRecord)                                                                            \
    EACH(cuEventSynchronize)                                                                       \
    EACH(cuGraphAddKernelNode)                                                                     \
    EACH(cuGraphCreate)                                                                            \
    EACH(cuGraphDestroy)                                                                           \
    EACH(cuGraphExecDestroy)                                                                       \
    EACH(cuGraphInstantiateWithFlags)                                                              \
    EACH(cuGraphLaunch)                                                                            \
    EACH(cuInit)                                                                                   \
    EACH(cuMemAlloc)                                                                               \
    EACH(cuMemFree)                                                                                \
    EACH(cuMemFreeHost)                                                                            \
    EACH(cuMemGetInfo)                                                                             \
    EACH(cuMemHostAlloc)                                                                           \
    EACH(cuMemcpyDtoDAsync)                                                                        \
    EACH(cuMemcpyDtoHAsync)                                                                        \
    EACH(cuMemcpyHtoDAsync)                                                                        \
    EACH(cuMemsetD32Async)                                                                         \
    EACH(cuMemsetD8Async)                                                                          \
    EACH(cuModuleGetFunction)                                                                      \
    EACH(cuModuleLoadData)                                                                         \
    EACH(cuModuleUnload)                                                                           \
    EACH(cuStreamCreate)                                                                           \
    EACH(cuStreamDestroy)                                                                          \
    EACH(cuStreamSynchronize)                                                                      \
    EACH(cuStreamWaitEvent)                                                                        \
    VENDOR_FUNCTIONS(EACH)

typedef struct cuda_driver {
    void *library;
    int version; /* as the driver gives it */
#define FIELD(name) __typeof__ (&(name))(name);
    DRIVER_FUNCTIONS(FIELD)
#undef FIELD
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

static inline CUdeviceptr on_card(const void *memory, uint64_t offset) {
    uintptr_t address = (uintptr_t)memory + offset;
    return (CUdeviceptr)address; // NOLINT(performance-no-int-to-ptr)
}

#endif
