#include "stopwatch.h"

static void report(struct stopwatch *watch, const char *device, const tenon_node *const *nodes,
                   uint32_t count) {
    stream_drain(watch->stream);
    tenon_timing timing = {sizeof timing, count, nodes, device, now_nanoseconds() - watch->start};
    if (watch->stream->status == TENON_OK) {
        watch->config->timed(watch->config->timed_user, &timing);
    }
    watch->start = now_nanoseconds();
}

void stopwatch_start(struct stopwatch *watch, const struct step *step) {
    stream_drain(watch->stream);
    watch->step = step;
    watch->reported = 0;
    watch->start = now_nanoseconds();
}

void stopwatch_lap(void *user, uint32_t node_count) {
    struct stopwatch *watch = user;
    const struct step *step = watch->step;
    uint32_t count = (uint32_t)min_u64(node_count, step->prepared_steps - watch->reported);
    if (count > 0) {
        report(watch, step->device->name, step->prepared_nodes + watch->reported, count);
        watch->reported += count;
    }
}

void stopwatch_stop(struct stopwatch *watch) {
    const struct step *step = watch->step;
    const tenon_node *node = &step->node;
    if (step->prepared_steps) {
        stopwatch_lap(watch, step->prepared_steps);
    } else if (step->device) {
        report(watch, step->device->name, &node, 1);
    } else {
        report(watch, place_of(node->output)->region->space->name, NULL, 0);
    }
}
