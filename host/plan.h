/* A plan: a graph, where its lasting tensors are now, and a schedule that is right for them. */
#ifndef HOST_PLAN_H
#define HOST_PLAN_H

#include "schedule.h"

struct tenon_plan {
    struct link link; /* in its stream's list; first, so a link is its plan */
    tenon_stream *stream;
    tenon_graph *graph;
    struct schedule schedule;
    uint64_t stream_version;   /* when the schedule was bound */
    uint64_t storage_version;  /* for tenon_launch */
    struct binding *wanted;    /* by storage: scratch for the next run's */
    struct binding bindings[]; /* by storage; the plan holds their buffers */
};

/* run.c: submits every step, and leaves any failure with the stream. Needs the storage lock. */
void run_steps(const tenon_plan *plan, const tenon_run_config *config);

#endif
