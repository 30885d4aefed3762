/* An open card. */
#ifndef CUDA_DEVICE_H
#define CUDA_DEVICE_H

#include "gpu/backend.h"
#include "modules.h"
#include "tuning.h"

#include <pthread.h>
#include <tenon/plugin.h>

struct gpu_device {
    cuda_driver driver;
    CUdevice card;
    vendor_state vendor;
    bool is_open;
    kernel_set kernels;

    char name[256], tier[64];
    char architecture[16]; /* such as sm_75 or gfx90a */
    bool is_hopper;
    uint64_t most_threads; /* of one launch */
    uint32_t widest_phase;
    int multiprocessors;
    int shared_bytes;                                       /* the most for one block */
    double bytes_per_nanosecond, operations_per_nanosecond; /* the second in plain f32 */
    tuning tuned;

    pthread_mutex_t own_queue_lock;
    struct gpu_queue *own_queue; /* for transfers that name no queue */
    pthread_mutex_t queues_lock;
    struct gpu_queue *queues; /* the streams' */
};

tenon_status device_open(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                         void **opened, tenon_error *error);
void device_close(void *opened);

#endif
