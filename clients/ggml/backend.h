/* What ggml calls a backend: a stream, with its plans. */
#ifndef GGML_ADAPTER_BACKEND_H
#define GGML_ADAPTER_BACKEND_H

#include "interface.h"

#define ADAPTER_NAME "Tenon"

/* Logs why, and returns null, if it fails. */
ggml_backend *backend_start(ggml_device *device, const char *parameters);

void backend_set_threads(ggml_backend *outside, int threads);
void backend_set_abort_callback(ggml_backend *outside, bool (*should_abort)(void *), void *user);

/* Empties every backend's cache, once its current graph has ended. */
void backends_forget_plans(void);

#endif
