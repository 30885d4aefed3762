/* Streams and plans. A stream owns scratch memory and a queue on each device; a plan is a graph
 * placed on devices for one stream. One thread at a time uses a stream and its plans. Several
 * streams may run at once over the same weights. */
#ifndef TENON_PLAN_H
#define TENON_PLAN_H

#include <tenon/graph.h>

typedef struct tenon_stream tenon_stream;
typedef struct tenon_plan tenon_plan;

TENON_API tenon_status tenon_stream_create(tenon_context *context, tenon_stream **stream,
                                           tenon_error *error);
/* Accepts null. Destroy its plans first. */
TENON_API void tenon_stream_destroy(tenon_stream *stream);
/* Finishes the queued runs and reports the first failure among them: an index out of range, a
 * cancellation, a device's fault. After one, what those runs wrote is unspecified, and the stream
 * and its plans are still usable. */
TENON_API tenon_status tenon_stream_wait(tenon_stream *stream, tenon_error *error);

/* 1.1. As tenon_buffer_write and tenon_buffer_copy, but after the stream's queued runs and before
 * its later ones. They are queued where a device holds the plain bytes, and then tenon_stream_wait
 * reports their failures. `from` may be reused as soon as a write returns. */
TENON_API tenon_status tenon_stream_write(tenon_stream *stream, tenon_buffer *buffer,
                                          uint64_t offset, const void *from, uint64_t bytes,
                                          tenon_error *error);
TENON_API tenon_status tenon_stream_copy(tenon_stream *stream, tenon_buffer *to, uint64_t to_offset,
                                         tenon_buffer *from, uint64_t from_offset, uint64_t bytes,
                                         tenon_error *error);

/* Places the nodes, moves and packs the buffers that are used for the first time, and reserves
 * scratch memory. */
TENON_API tenon_status tenon_plan_create(tenon_stream *stream, tenon_graph *graph,
                                         tenon_plan **plan, tenon_error *error);
/* Accepts null. Lets its queued work finish; the next wait reports any failure of it. */
TENON_API void tenon_plan_destroy(tenon_plan *plan);

/* Puts a tensor made by tenon_graph_tensor, and its views, elsewhere for one run. This is free
 * unless it changes a home, a weight or which tensors overlap; then the plan is made again. */
typedef struct tenon_binding {
    uint32_t size;
    const tenon_tensor *tensor;
    tenon_buffer *buffer;
    uint64_t offset;
} tenon_binding;

/* The time of nodes that a device ran as one, or of a transfer. */
typedef struct tenon_timing {
    uint32_t size;
    uint32_t node_count; /* 0 for a transfer */
    const tenon_node *const *nodes;
    const char *device; /* for a transfer, where it goes: a device's name or "host" */
    uint64_t nanoseconds;
} tenon_timing;

typedef struct tenon_run_config {
    uint32_t size;
    uint32_t threads;     /* 0 for the context's default */
    int64_t valid_length; /* for attention nodes with TENON_ATTENTION_VALID_LENGTH */
    /* May be null. Polled on the calling thread between submissions; non-zero cancels the run.
     * It must not call Tenon. */
    int32_t (*should_abort)(void *user);
    void *abort_user;
    const tenon_binding *const *bindings;
    uint32_t binding_count;
    /* May be null. Profiles the run: the calling thread waits for each step and reports it here, in
     * order, until one fails. Of Tenon's functions it may call only tenon_op_name. */
    void (*timed)(void *user, const tenon_timing *timing);
    void *timed_user;
} tenon_run_config;

/* Queues one run; work in host memory is done before this returns. A failure here means that
 * nothing ran: failures of the work itself come from tenon_stream_wait, and until then later runs
 * may be skipped. A null config means all defaults. */
TENON_API tenon_status tenon_plan_run(tenon_plan *plan, const tenon_run_config *config,
                                      tenon_error *error);

enum { TENON_STEP_NODE = 1, TENON_STEP_TRANSFER = 2 };

/* The pointers last until the plan is next run or destroyed. */
typedef struct tenon_step_report {
    uint32_t size;
    uint32_t kind;
    const char *name;     /* of the node, or of the tensor that is moved */
    uint64_t nanoseconds; /* the estimate */

    /* A node; else null and zeros. */
    const tenon_node *node;
    uint32_t device;
    uint32_t segment; /* nodes with one number are handed to their device together */
    /* For each input, the last step that wrote or moved its storage, or -1. */
    int32_t producers[TENON_MAX_INPUTS];

    /* A transfer, between devices' names or "host"; equal names stage an overlapping input. Its
     * source is producers[0]. */
    const char *from;
    const char *to;
    uint64_t bytes;

    /* 1.1, for a node. The nodes of a claim share its estimate evenly. */
    uint64_t first_nanoseconds; /* what the first run takes more; on a claim's first node */
    uint32_t node_index;        /* in the order of adding, without nodes whose output is empty */
    uint32_t claim_length;      /* as in tenon_segment */
} tenon_step_report;

/* The steps in the order that they run. An index past the count is TENON_OUT_OF_RANGE. */
TENON_API uint32_t tenon_plan_step_count(const tenon_plan *plan);
TENON_API tenon_status tenon_plan_step(const tenon_plan *plan, uint32_t index,
                                       tenon_step_report *report);

#endif
