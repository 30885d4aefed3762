/* Planning: the passes in order. Each reads what the ones before have written, and calls none.
 *
 *   survey -> claims -> homes -> placement -> steps -> scratch -> weights -> segments */
#ifndef HOST_PLANNER_H
#define HOST_PLANNER_H

#include "schedule.h"

/* Call it without the storage lock. `bindings` has an entry for each storage. */
tenon_status plan_schedule(struct schedule *schedule, tenon_stream *stream,
                           const tenon_graph *graph, const struct binding *bindings, bool is_sketch,
                           tenon_error *error);

#endif
