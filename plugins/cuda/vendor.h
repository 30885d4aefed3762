/* What nvidia.c and hip/amd.c each define, along with device_enter, device_leave and
 * queue_copy_from_peer. */
#ifndef CUDA_VENDOR_H
#define CUDA_VENDOR_H

#include "program.h"

/* Before any other call. Fails if the driver is older than the build needs. */
tenon_status check_driver(cuda_driver *driver, tenon_error *error);
/* May be null. */
const char *error_text(const cuda_driver *driver, CUresult result);

typedef struct card_facts {
    int kilohertz, memory_kilohertz, bus_bits, is_integrated;
    uint8_t uuid[16]; /* as the card's Vulkan driver has it */
} card_facts;

/* Sets the device's name, architecture and limits too. Close it only after success. */
tenon_status card_open(cuda_device *device, card_facts *facts, tenon_error *error);
void card_close(cuda_device *device);
/* Names the card's code, once the device's options are settled. */
void describe_code(cuda_device *device);

/* TENON_UNSUPPORTED if the image has no code for the card. */
tenon_status load_image(const cuda_device *device, const char *image, CUmodule *module,
                        tenon_error *error);
/* Says which families of kernels go with the code that `loaded` is a part of. */
tenon_status choose_families(cuda_device *device, CUfunction loaded, tenon_error *error);
tenon_status allow_all_shared_memory(const cuda_device *device, CUfunction kernel,
                                     tenon_error *error);

tenon_status launch_kernel(const cuda_queue *queue, step *s, tenon_error *error);

typedef struct phase {
    CUgraphNode nodes[WIDEST_PHASE];
    size_t count;
} phase;

/* `is_alone` if it is the only one of its own phase. */
tenon_status add_kernel_node(const cuda_device *device, CUgraph graph, step *s,
                             const phase *earlier, bool is_alone, CUgraphNode *added,
                             tenon_error *error);

#endif
