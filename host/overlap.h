/* Transfers that events order, so that neither the host nor a device stands idle for them. */
#ifndef HOST_OVERLAP_H
#define HOST_OVERLAP_H

#include "stream.h"

/* Makes the later work at `later` follow the work so far at `earlier`, whose event it uses. */
tenon_status order_queues(const tenon_stream *stream, struct location earlier, enum event which,
                          struct location later, tenon_error *error);

/* Queues a copy between two devices of one plugin, after the source's work and before its next. A
 * run's first waits for the last run's, so the host stays within a run of the first card.
 * TENON_UNSUPPORTED if the devices have no such copy. */
tenon_status hand_over(const tenon_stream *stream, struct location to, struct location from,
                       uint64_t bytes, bool is_first, tenon_error *error);

/* Lets the space's uploads begin once the work before the previous wave is done; or for a run's
 * first wave, all the work so far. */
tenon_status start_wave(const tenon_stream *stream, const struct space *space, bool is_first,
                        tenon_error *error);

#endif
