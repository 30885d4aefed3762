/* What ggml calls a backend, and its events. */
#ifndef GGML_ADAPTER_BACKEND_H
#define GGML_ADAPTER_BACKEND_H

#include "interface/ggml.h"

/* Logs why, and returns null, if it fails. */
ggml_backend *backend_start(ggml_device *device, const char *parameters);

void backend_set_threads(ggml_backend *outside, int threads);
void backend_set_abort_callback(ggml_backend *outside, bool (*should_abort)(void *), void *user);

/* An event stands for all the work of the backend that last recorded it. */
ggml_event *event_create(ggml_device *device);
void event_release(ggml_device *device, ggml_event *event);
void event_await(ggml_device *device, ggml_event *event);

#endif
