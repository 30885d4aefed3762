/* Deciding which weights are packed, and bringing every buffer of a schedule to its home. */
#ifndef HOST_WEIGHTS_H
#define HOST_WEIGHTS_H

#include "schedule.h"

/* The locks that a round of planning holds, beyond the shared storage lock. */
struct locks {
    bool is_exclusive;
    bool may_settle;
};

/* Asks for another round if it lacks a lock, or if a buffer did not fit in its home. */
tenon_status settle_buffers(struct survey *survey, struct schedule *schedule, struct locks locks);
/* Takes each buffer or copy that is new with this plan from the devices that have refused its
 * segment. Needs both locks. */
void leave_refusers(const struct survey *survey);
/* Gives the host each cache whose device refuses its attention for one token, or every token would
 * fetch it whole. Asks for the locks if it must. */
tenon_status recall_caches(const struct survey *survey, struct locks locks);

#endif
