/* A gated_delta that reads its state from a cache, or writes it back there. */
#ifndef CPU_DELTA_RULE_H
#define CPU_DELTA_RULE_H

#include "job.h"
#include "runs/states.h"

/* It needs the workspace that the recurrence bids for. TENON_OUT_OF_RANGE for a wrong cell; then
 * nothing is written. */
tenon_status cpu_state_trip_run(const cpu_device *device, const state_trip *trip,
                                const tenon_launch *launch);

#endif
