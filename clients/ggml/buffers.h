/* The buffer type and the buffers that ggml sees. */
#ifndef GGML_ADAPTER_BUFFERS_H
#define GGML_ADAPTER_BUFFERS_H

#include "storage.h"

/* The one store. The entry point sets its context, and the type's device. */
extern storage adapter_storage;
extern ggml_buffer_type adapter_buffer_type;

/* Whether ggml has put the tensor's memory in one of the adapter's buffers. */
bool is_in_tenon(const ggml_tensor *x);

/* What all of Tenon's devices and the host may hold, and how much of it ggml has not asked for. */
void buffers_measure(size_t *free_bytes, size_t *total_bytes);

#endif
