/* Choosing where buffers live: by group before nodes are placed, and the rest at first use. That
 * needs the settling lock if a buffer is homeless. */
#ifndef HOST_HOMES_H
#define HOST_HOMES_H

#include "placement.h"

tenon_status give_groups_homes(struct survey *survey, const struct room *room);
/* PLACE_AGAIN if one does not fit where its nodes are. */
tenon_status give_homes_at_first_use(struct survey *survey, const struct room *room,
                                     const struct choice *choices);
/* Gives each device the copies that its nodes count on. PLACE_AGAIN if they do not all fit. */
tenon_status give_copies(struct survey *survey, const struct room *room,
                         const struct choice *choices, bool may_settle);

#endif
