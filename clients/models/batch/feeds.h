/* Runs the feeds of an engine's tracks together, in as many steps as they need. */
#ifndef BATCH_FEEDS_H
#define BATCH_FEEDS_H

#include "engine.h"

typedef struct track_feed {
    track *track;
    tenon_feed feed; /* with every field set */
    uint32_t length; /* the track's before it; run_feeds sets this */
} track_feed;

/* Refuses a feed that cannot be appended to `length` tokens. */
tenon_status check_feed(const engine *e, uint32_t length, const tenon_feed *feed,
                        tenon_error *error);
/* Of checked feeds, for different tracks. After a failure each is as it was. */
tenon_status run_feeds(engine *e, track_feed *feeds, uint32_t count, tenon_error *error);
/* Selects the plan that the track's next `tokens` would have by themselves. */
tenon_status select_next_plan(engine *e, track *t, uint32_t tokens, uint32_t outputs,
                              tenon_error *error);
/* Refuses a token that is outside the model's vocabulary. */
tenon_status check_tokens(const engine *e, const int32_t *tokens, uint64_t count,
                          tenon_error *error);

#endif
