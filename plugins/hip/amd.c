#include "cuda/vendor.h"

#include <stdlib.h>

/* The library's name holds its major version. The minor one is known only once there is a card. */
tenon_status check_driver(cuda_driver *driver, tenon_error *error) {
    (void)driver, (void)error;
    return TENON_OK;
}

const char *error_text(const cuda_driver *driver, CUresult result) {
    bool has_no_card = result == hipErrorNoDevice || result == hipErrorInvalidDevice;
    return has_no_card ? "it finds no card, or may not open /dev/kfd"
                       : driver->hipGetErrorString(result);
}

/* HIP's stack of contexts does not restore the thread's card, so the application's is kept here.
 * Only a callback can enter while its thread is inside. */
static _Thread_local struct {
    int cards[8];
    size_t depth;
} outer;

tenon_status device_enter(const cuda_device *device, tenon_error *error) {
    if (outer.depth == COUNT(outer.cards)) {
        return TENON_FAIL(error, TENON_INVALID, "callbacks have entered the card too deeply");
    }
    TRY(CALL(&device->driver, hipGetDevice(&outer.cards[outer.depth]), "use the card", error));
    TRY(CALL(&device->driver, hipSetDevice(device->card), "use the card", error));
    outer.depth++;
    return TENON_OK;
}

tenon_status device_leave(const cuda_device *device, tenon_status status) {
    device->driver.hipSetDevice(outer.cards[--outer.depth]);
    return status;
}

/* Mesa's is the four numbers of the PCI address, as in 0000:03:00.0; HIP's is a serial number. */
static tenon_status read_uuid(const cuda_device *device, uint8_t uuid[16], tenon_error *error) {
    char address[32] = "", *rest = address;
    uint32_t numbers[4];
    TRY(CALL(&device->driver, hipDeviceGetPCIBusId(address, sizeof address, device->card),
             "describe the card", error));
    for (size_t i = 0; i < COUNT(numbers); i++) {
        numbers[i] = (uint32_t)strtoul(rest, &rest, 16);
        rest += *rest != '\0';
    }
    memcpy(uuid, numbers, sizeof numbers);
    return TENON_OK;
}

tenon_status card_open(cuda_device *device, card_facts *facts, tenon_error *error) {
    cuda_driver *driver = &device->driver;
    hipDeviceProp_t card;
    TRY(CALL(driver, hipRuntimeGetVersion(&driver->version), "describe the card", error));
    /* Older ones lack version 5 of code objects, or a module's kernels in graphs. */
    if (driver->version < 50700000) {
        return TENON_FAIL(error, TENON_NOT_FOUND,
                          "the HIP runtime is too old: it is %d.%d, and this plugin needs 5.7",
                          driver->version / 10000000, driver->version / 100000 % 100);
    }
    TRY(CALL(driver, hipGetDeviceProperties(&card, device->card), "describe the card", error));
    *facts = (card_facts){.kilohertz = card.clockRate,
                          .memory_kilohertz = card.memoryClockRate,
                          .bus_bits = card.memoryBusWidth,
                          .is_integrated = card.integrated};
    /* Features follow the name, as in gfx90a:sramecc+:xnack-. The code suits any. */
    snprintf(device->architecture, sizeof device->architecture, "%.*s",
             (int)strcspn(card.gcnArchName, ":"), card.gcnArchName);
    snprintf(device->name, sizeof device->name, "%s",
             *card.name ? card.name : device->architecture);
    device->multiprocessors = card.multiProcessorCount;
    device->shared_bytes = (int)card.sharedMemPerBlock;
    device->most_threads = UINT32_MAX;
    device->widest_phase = 1; /* HIP would make a stream for each branch of each graph */
    device->vendor.has_wide_waves = card.warpSize == 64;
    return read_uuid(device, facts->uuid, error);
}

void card_close(cuda_device *device) {
    (void)device;
}

void describe_code(cuda_device *device) {
    snprintf(device->tier, sizeof device->tier, "%s, waves of %d", device->architecture,
             device->vendor.has_wide_waves ? 64 : 32);
}

/* An image is one of Clang's offload bundles. The runtime is given only this card's code, since it
 * would refuse a bundle that lacked another card's, such as an integrated one's. */
tenon_status load_image(const cuda_device *device, const char *image, CUmodule *module,
                        tenon_error *error) {
    struct {
        uint64_t offset, bytes, name_bytes;
    } entry;
    uint64_t count;
    const char *at = image + strlen("__CLANG_OFFLOAD_BUNDLE__");
    memcpy(&count, at, sizeof count);
    size_t length = strlen(device->architecture);
    for (at += sizeof count; count > 0; count--) {
        memcpy(&entry, at, sizeof entry);
        at += sizeof entry + entry.name_bytes;
        if (entry.name_bytes > length && *(at - length - 1) == '-' &&
            memcmp(at - length, device->architecture, length) == 0) {
            return CALL(&device->driver, hipModuleLoadData(module, image + entry.offset),
                        "load the kernels", error);
        }
    }
    return has_no_code(device, error);
}

/* As kernels/units.cuh has them. A multiprocessor of RDNA is two compute units, with the shared
 * memory of both. */
tenon_status choose_families(cuda_device *device, CUfunction loaded, tenon_error *error) {
    (void)loaded, (void)error;
    long number = strtol(device->architecture + strlen("gfx"), NULL, 16);
    device->kernels.has_squares = true;
    device->kernels.multiplies_bf16 = number >= (device->vendor.has_wide_waves ? 0x908 : 0x1100);
    device->kernels.gemm_blocks = device->vendor.has_wide_waves ? 1 : 2;
    device->tuned.early_launch = 0;
    return TENON_OK;
}

/* Every kernel has it already. */
tenon_status allow_all_shared_memory(const cuda_device *device, CUfunction kernel,
                                     tenon_error *error) {
    (void)device, (void)kernel, (void)error;
    return TENON_OK;
}

tenon_status launch_kernel(const cuda_queue *queue, step *s, tenon_error *error) {
    return CALL(&queue->device->driver,
                hipModuleLaunchKernel(s->launch.kernel, (uint32_t)s->launch.blocks, 1, 1,
                                      s->launch.threads, 1, 1, s->launch.shared_bytes,
                                      queue->stream, (void *[]){&s->parameters}, NULL),
                "launch a kernel", error);
}

tenon_status add_kernel_node(const cuda_device *device, CUgraph graph, step *s,
                             const phase *earlier, bool is_alone, CUgraphNode *added,
                             tenon_error *error) {
    (void)is_alone;
    hipKernelNodeParams node = {.func = s->launch.kernel,
                                .gridDim = {(uint32_t)s->launch.blocks, 1, 1},
                                .blockDim = {s->launch.threads, 1, 1},
                                .sharedMemBytes = s->launch.shared_bytes,
                                .kernelParams = (void *[]){&s->parameters}};
    return CALL(&device->driver,
                hipGraphAddKernelNode(added, graph, earlier->count ? earlier->nodes : NULL,
                                      earlier->count, &node),
                "record a graph", error);
}

tenon_status queue_copy_from_peer(cuda_queue *queue, const tenon_address *to,
                                  const cuda_device *peer, const tenon_address *from,
                                  uint64_t bytes, tenon_error *error) {
    return CALL(&queue->device->driver,
                hipMemcpyPeerAsync(pointer_to(to), queue->device->card, pointer_to(from),
                                   peer->card, bytes, queue->stream),
                "copy between cards", error);
}
