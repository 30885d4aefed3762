#include "overlap.h"

/* Calls a function of a space's event table, and returns from the caller if it fails. */
#define TRY_EVENTS(space, function, ...)                                                           \
    do {                                                                                           \
        tenon_error cause = {sizeof cause, "it failed"};                                           \
        tenon_status outcome = (space)->events->function((space)->handle, __VA_ARGS__, &cause);    \
        if (outcome != TENON_OK) {                                                                 \
            return TENON_FAIL(error, outcome, "%s: %s", (space)->name, cause.message);             \
        }                                                                                          \
    } while (0)

static void *event_of(const tenon_stream *stream, const struct space *space, enum event which) {
    return stream->spaces[space->index].events[which];
}

tenon_status order_queues(const tenon_stream *stream, struct location earlier, enum event which,
                          struct location later, tenon_error *error) {
    void *event = event_of(stream, earlier.space, which);
    TRY_EVENTS(earlier.space, record, earlier.queue, event);
    TRY_EVENTS(later.space, follow, later.queue, event);
    return TENON_OK;
}

tenon_status hand_over(const tenon_stream *stream, struct location to, struct location from,
                       uint64_t bytes, bool is_first, tenon_error *error) {
    if (is_first) {
        TRY_EVENTS(to.space, finish, event_of(stream, to.space, EVENT_ARRIVED));
    }
    TRY(order_queues(stream, from, EVENT_READY, to, error));
    TRY_EVENTS(to.space, copy_from_peer, to.queue, ADDRESS(to), from.space->handle, ADDRESS(from),
               bytes);
    return order_queues(stream, to, EVENT_ARRIVED, from, error);
}

tenon_status start_wave(const tenon_stream *stream, const struct space *space, bool is_first,
                        tenon_error *error) {
    const struct stream_space *own = &stream->spaces[space->index];
    if (is_first) {
        TRY_EVENTS(space, record, own->queue, own->events[EVENT_WAVE]);
    }
    TRY_EVENTS(space, follow, own->upload_queue, own->events[EVENT_WAVE]);
    TRY_EVENTS(space, record, own->queue, own->events[EVENT_WAVE]);
    return TENON_OK;
}
