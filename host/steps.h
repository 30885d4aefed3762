/* Turning placed nodes into steps. Every storage has one home: a buffer's, or the space of the
 * node that first writes it. A node elsewhere works on a copy of its operand's byte range, and
 * what it writes is copied back. */
#ifndef HOST_STEPS_H
#define HOST_STEPS_H

#include "placement.h"
#include "schedule.h"

/* Fills the schedule's steps and places. A claim that would need a transfer between its nodes is
 * withdrawn, with PLACE_AGAIN. The survey is of one graph. */
tenon_status make_steps(const struct survey *survey, const tenon_graph *graph,
                        const struct choice *choices, struct schedule *schedule);

#endif
