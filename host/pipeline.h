/* Sharing a model's layers among like cards, so that queued runs keep them all at work. */
#ifndef HOST_PIPELINE_H
#define HOST_PIPELINE_H

#include "households.h"

/* Sets the households' partners, if `best` has like cards and the graphs' usage makes that pay. */
void share_among_partners(const struct survey *survey, const struct households *all,
                          const struct device *best);

#endif
