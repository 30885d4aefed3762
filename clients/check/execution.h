/* One case as a graph on one device. */
#ifndef CHECK_EXECUTION_H
#define CHECK_EXECUTION_H

#include "image.h"

/* A strict context that lists this device alone. */
typedef struct check_device {
    tenon_context *context;
    uint32_t index;
} check_device;

typedef struct check_execution {
    const check_case *c;
    const check_image *images; /* by tensor number, as are the buffers */
    tenon_buffer *buffers[TENSOR_LIMIT];
    tenon_tensor *tensors[TENSOR_LIMIT];
    tenon_context *context;
    tenon_group *group;
    tenon_graph *graph;
    tenon_stream *stream;
    tenon_plan *plan;
} check_execution;

/* Whether the tensor has a buffer, and so an image with memory. */
bool check_is_lasting(const check_tensor *tensor);

/* Asks about each node. TENON_UNSUPPORTED is a refusal, of the op left in `op`. */
tenon_status check_query(const check_device *device, const check_case *c, uint32_t *op,
                         tenon_error *error);

/* Plans the case, with its buffers in the device's memory. TENON_UNSUPPORTED if any node would run
 * elsewhere. The case and the images last until check_execution_end, which always follows. */
tenon_status check_execution_begin(check_execution *run, const check_device *device,
                                   const check_case *c, const check_image *images,
                                   tenon_error *error);
/* Resets the buffers to their images, and returns when that is done. */
tenon_status check_execution_reset(const check_execution *run, tenon_error *error);
/* Resets them and runs to the end. 0 threads is the default. */
tenon_status check_execute(check_execution *run, uint32_t threads, tenon_error *error);
/* A tensor's buffer as it is now. The caller frees the image's memory, even after a failure. */
tenon_status check_execution_read(const check_execution *run, int tensor, check_image *image,
                                  tenon_error *error);
void check_execution_end(check_execution *run);

/* Whether the device takes a case whole, though it may refuse its nodes one by one. */
bool check_is_claimed(const check_device *device, const check_case *c);

#endif
