/* Times the steps of a run for its `timed` callback. */
#ifndef HOST_STOPWATCH_H
#define HOST_STOPWATCH_H

#include "plan.h"

struct stopwatch {
    tenon_stream *stream;
    const tenon_run_config *config;
    const struct step *step; /* the one launched, which may stand for a segment */
    uint32_t reported;       /* of its nodes */
    uint64_t start;
};

void stopwatch_start(struct stopwatch *watch, const struct step *step);
/* A launch's `submitted`: reports the next nodes of the segment, once they are done. */
void stopwatch_lap(void *user, uint32_t node_count);
/* Reports whatever is left of the step. */
void stopwatch_stop(struct stopwatch *watch);

#endif
