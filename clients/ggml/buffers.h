/* The buffer type and the buffers that ggml sees. */
#ifndef GGML_ADAPTER_BUFFERS_H
#define GGML_ADAPTER_BUFFERS_H

#include "storage.h"

/* There is one. */
ggml_buffer_type *buffers_create_type(ggml_device *device);
/* A buffer over the program's memory. Logs why, and returns null, if it fails. */
ggml_buffer *buffers_wrap(ggml_device *device, void *memory, size_t bytes, size_t largest_tensor);

/* Gives an arena to each host buffer that the nodes use. */
tenon_status buffers_adopt(ggml_tensor *const *nodes, size_t count, tenon_error *error);

/* What all of Tenon's devices and the host may hold, and how much of it ggml has not asked for. */
void buffers_measure(size_t *free_bytes, size_t *total_bytes);

#endif
