#include "vendor.h"

#include <dlfcn.h>

/* Code from one major release of the toolkit needs a driver of that release or a later one. */
tenon_status check_driver(cuda_driver *driver, tenon_error *error) {
    __typeof__(&cuDriverGetVersion) get_version = dlsym(driver->library, "cuDriverGetVersion");
    int version = 0;
    if (!get_version || get_version(&version) != CUDA_SUCCESS) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "libcuda.so.1 is not a working NVIDIA driver");
    }
    driver->version = version;
    if (version / 1000 < CUDA_VERSION / 1000) {
        return TENON_FAIL(
            error, TENON_NOT_FOUND,
            "the NVIDIA driver is too old: it is for CUDA %d.%d, and this build needs %d.0",
            version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    }
    return TENON_OK;
}

const char *error_text(const cuda_driver *driver, CUresult result) {
    const char *text = NULL;
    driver->cuGetErrorString(result, &text);
    return text;
}

tenon_status device_enter(const cuda_device *device, tenon_error *error) {
    return CALL(&device->driver, cuCtxPushCurrent(device->vendor.context), "use the card", error);
}

tenon_status device_leave(const cuda_device *device, tenon_status status) {
    CUcontext own;
    device->driver.cuCtxPopCurrent(&own);
    return status;
}

tenon_status card_open(cuda_device *device, card_facts *facts, tenon_error *error) {
    const cuda_driver *driver = &device->driver;
    int major, minor;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {{&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                  {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                  {&facts->kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
                  {&facts->memory_kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
                  {&facts->bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
                  {&facts->is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
                  {&device->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                  {&device->shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN}};
    for (size_t i = 0; i < COUNT(wanted); i++) {
        TRY(CALL(driver, cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, device->card),
                 "describe the card", error));
    }
    CUuuid uuid; /* the first version gives every MIG slice its card's */
    TRY(CALL(driver, cuDeviceGetUuid_v2(&uuid, device->card), "describe the card", error));
    memcpy(facts->uuid, uuid.bytes, sizeof facts->uuid);
    TRY(CALL(driver, cuDeviceGetName(device->name, sizeof device->name, device->card),
             "describe the card", error));
    int capability = 10 * major + minor;
    snprintf(device->architecture, sizeof device->architecture, "sm_%d", capability);
    device->is_hopper = capability == 90;
    device->most_threads = UINT64_MAX;
    device->widest_phase = WIDEST_PHASE;
    device->vendor.add_graph_edges = dlsym(driver->library, "cuGraphAddDependencies_v2");
    return CALL(driver, cuDevicePrimaryCtxRetain(&device->vendor.context, device->card),
                "open the card", error);
}

void card_close(cuda_device *device) {
    device->driver.cuDevicePrimaryCtxRelease(device->card);
}

void describe_code(cuda_device *device) {
    snprintf(device->tier, sizeof device->tier, "%s, code for sm_%d%s", device->architecture,
             device->vendor.code_version, device->tuned.wgmma ? "a" : "");
}

tenon_status load_image(const cuda_device *device, const char *image, CUmodule *module,
                        tenon_error *error) {
    CUresult result = device->driver.cuModuleLoadData(module, image);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        return has_no_code(device, error);
    }
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "the NVIDIA driver is too old to compile code for %s: that needs one "
                          "for CUDA %d.%d",
                          device->name, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    }
    return status_of(&device->driver, result, "load the kernels", error);
}

tenon_status choose_families(cuda_device *device, CUfunction loaded, tenon_error *error) {
    int *version = &device->vendor.code_version;
    TRY(CALL(&device->driver, cuFuncGetAttribute(version, CU_FUNC_ATTRIBUTE_PTX_VERSION, loaded),
             "load a kernel", error));
    device->kernels.has_squares = *version < 75;
    device->kernels.multiplies_bf16 = *version >= 80;
    device->kernels.gemm_blocks = *version < 75 ? 1 : 2;
    if (*version < 90) { /* older code does not wait */
        device->tuned.early_launch = 0;
    }
    return TENON_OK;
}

tenon_status allow_all_shared_memory(const cuda_device *device, CUfunction kernel,
                                     tenon_error *error) {
    return CALL(&device->driver,
                cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   device->shared_bytes),
                "load a kernel", error);
}

tenon_status launch_kernel(const cuda_queue *queue, step *s, tenon_error *error) {
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {.gridDimX = (uint32_t)s->launch.blocks,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = s->launch.threads,
                             .blockDimY = 1,
                             .blockDimZ = 1,
                             .sharedMemBytes = s->launch.shared_bytes,
                             .hStream = queue->stream,
                             .attrs = &early,
                             .numAttrs = queue->device->tuned.early_launch != 0};
    return CALL(&queue->device->driver,
                cuLaunchKernelEx(&config, s->launch.kernel, (void *[]){&s->parameters}, NULL),
                "launch a kernel", error);
}

tenon_status add_kernel_node(const cuda_device *device, CUgraph graph, step *s,
                             const phase *earlier, bool is_alone, CUgraphNode *added,
                             tenon_error *error) {
    const graph_edge early = {.from_port = 1, .type = 1}; /* both mean "programmatic" */
    CUDA_KERNEL_NODE_PARAMS node = {.func = s->launch.kernel,
                                    .gridDimX = (uint32_t)s->launch.blocks,
                                    .gridDimY = 1,
                                    .gridDimZ = 1,
                                    .blockDimX = s->launch.threads,
                                    .blockDimY = 1,
                                    .blockDimZ = 1,
                                    .sharedMemBytes = s->launch.shared_bytes,
                                    .kernelParams = (void *[]){&s->parameters}};
    bool is_early = device->vendor.add_graph_edges && device->tuned.early_launch && is_alone &&
                    earlier->count == 1;
    size_t edges = is_early ? 0 : earlier->count;
    CUresult result = device->driver.cuGraphAddKernelNode(
        added, graph, edges ? earlier->nodes : NULL, edges, &node);
    if (result == CUDA_SUCCESS && is_early) {
        result = device->vendor.add_graph_edges(graph, earlier->nodes, added, &early, 1);
    }
    return status_of(&device->driver, result, "record a graph", error);
}

tenon_status queue_copy_from_peer(cuda_queue *queue, const tenon_address *to,
                                  const cuda_device *peer, const tenon_address *from,
                                  uint64_t bytes, tenon_error *error) {
    return CALL(&queue->device->driver,
                cuMemcpyPeerAsync(pointer_to(to), queue->device->vendor.context, pointer_to(from),
                                  peer->vendor.context, bytes, queue->stream),
                "copy between cards", error);
}
