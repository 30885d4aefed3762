/* What follows from a schedule's steps: segments, routes, lifetimes and scratch memory. */
#ifndef HOST_SCRATCH_H
#define HOST_SCRATCH_H

#include "schedule.h"

/* `may_overlap` holds the devices whose weights may stream while they compute, which takes scratch
 * memory for two waves. */
tenon_status lay_out_scratch(const tenon_context *context, struct schedule *schedule,
                             uint64_t may_overlap, tenon_error *error);

#endif
