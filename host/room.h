/* What a device can still take, once the scratch memory of the surveyed graphs is set aside. */
#ifndef HOST_ROOM_H
#define HOST_ROOM_H

#include "stream.h"
#include "survey.h"

struct room {
    const tenon_context *context;
    uint64_t reserved[MAX_DEVICES + 1]; /* by space: scratch still to come */
};

/* Assumes that each device may come to hold all the transients. `stream`, which may be null, has
 * some of that already. */
tenon_status room_measure(struct room *room, const struct survey *survey,
                          const tenon_stream *stream);
/* Whether so many more bytes fit in the space and on its card. The host always has room. */
bool room_holds(const struct room *room, const struct space *space, uint64_t bytes);

#endif
