/* A stream's queues and memory. */
#ifndef HOST_STREAM_H
#define HOST_STREAM_H

#include "context.h"

#include <tenon/plan.h>

/* Memory that only grows, and whose contents do not outlast a run. */
struct reserve {
    void *memory;
    uint64_t bytes;
};

enum event { EVENT_READY, EVENT_ARRIVED, EVENT_WAVE, EVENT_COUNT };

/* Each is null until a plan needs it. */
struct stream_space {
    void *queue, *upload_queue;
    void *events[EVENT_COUNT];
    struct reserve scratch;
    struct reserve workspace;
};

struct space_needs {
    bool used, events, uploads;
    uint64_t scratch_bytes;
    uint64_t workspace_bytes;
};

struct tenon_stream {
    struct link link; /* in its context's list; first, so a link is its stream */
    struct link *plans;
    tenon_context *context;
    uint64_t version; /* changes when any reserve moves */
    struct reserve thread_workspace;
    tenon_status status; /* the first failure since the last wait */
    tenon_error error;
    struct stream_space spaces[];
};

tenon_status stream_reserve(tenon_stream *stream, struct space *space,
                            const struct space_needs *needs, tenon_error *error);
tenon_status stream_reserve_threads(tenon_stream *stream, uint64_t bytes, tenon_error *error);
/* Keeps a failure for tenon_stream_wait, unless there is one already. */
void stream_record(tenon_stream *stream, tenon_status status, const tenon_error *error);
/* Finishes all queued work, recording its failures. */
void stream_drain(tenon_stream *stream);
/* Gives up all that it holds in a space, where nothing may still be queued. */
void stream_leave(tenon_stream *stream, struct space *space);

#endif
