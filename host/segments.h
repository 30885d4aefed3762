/* Handing each run of a device's nodes to its segment table. */
#ifndef HOST_SEGMENTS_H
#define HOST_SEGMENTS_H

#include "schedule.h"

/* Raises the schedule's workspaces to what the segments need. The offers for a refused one are
 * withdrawn, with PLACE_AGAIN. The schedule is bound. */
tenon_status prepare_segments(struct survey *survey, struct schedule *schedule);
/* Withdraws a device's offers and claims for the nodes from `first` up to `end`, and gives
 * PLACE_AGAIN. */
tenon_status withdraw_offers(struct survey *survey, const struct device *device, uint32_t first,
                             uint32_t end, const char *reason);

#endif
