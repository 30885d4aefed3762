/* A stream of the driver's, with what its work needs. These need the context to be current. */
#ifndef CUDA_QUEUE_H
#define CUDA_QUEUE_H

#include "device.h"

#include <tenon/plugin_memory.h>

enum { STAGING_SLOTS = 4, STAGING_BYTES = 4 << 20 };

typedef struct gpu_queue {
    cuda_device *device;
    struct gpu_queue *next; /* in the device's list */
    uint64_t identity;      /* no other queue has had it */
    CUstream stream;

    failure_record *failure;
    CUdeviceptr state; /* a queue_state */
    int64_t last_valid_length;

    char *staging; /* pinned; null until it is needed */
    CUevent slot_ends[STAGING_SLOTS], batch_ends[2];
    uint32_t next_slot, next_batch;
} cuda_queue;

tenon_status queue_create(cuda_device *device, cuda_queue **queue, tenon_error *error);
/* It accepts null. */
void queue_destroy(cuda_queue *queue);

tenon_status queue_finish(cuda_queue *queue, tenon_error *error);
/* Finishes the work, and reports once the first failure that a kernel met. */
tenon_status queue_wait(cuda_queue *queue, tenon_error *error);
/* Call it before each batch of work. If the run can be cancelled, it keeps the card at most two
 * batches behind, or there would be nothing left to cancel. */
tenon_status queue_poll_abort(cuda_queue *queue, const tenon_launch *launch, tenon_error *error);

static inline CUdeviceptr pointer_to(const tenon_address *address) {
    return on_card(address->memory, address->offset);
}

tenon_status queue_copy_from_peer(cuda_queue *queue, const tenon_address *to,
                                  const cuda_device *peer, const tenon_address *from,
                                  uint64_t bytes, tenon_error *error);
tenon_status queue_upload(cuda_queue *queue, CUdeviceptr to, const char *from, uint64_t bytes,
                          tenon_error *error);
tenon_status queue_download(cuda_queue *queue, char *to, CUdeviceptr from, uint64_t bytes,
                            tenon_error *error);

#endif
