/* The state of one act of planning, and its stages. */
#ifndef HOST_PLANNER_H
#define HOST_PLANNER_H

#include "schedule.h"
#include "selection.h"

/* Statuses that stay inside the planner. */
enum {
    NEEDS_EXCLUSIVE_LOCK = INT32_MIN,
    PLACE_AGAIN = INT32_MIN + 1 /* an offer was withdrawn or a home changed */
};

/* One for each distinct buffer and each transient storage. */
struct owner {
    struct lifetime life; /* in nodes */
    tenon_buffer *buffer;
    uint32_t index;
    bool is_used;
};

struct planner {
    struct arena arena;
    tenon_context *context;
    const tenon_graph *graph;
    const tenon_stream *stream; /* null when only giving homes */
    const struct binding *bindings;
    bool is_exclusive;
    tenon_error *error;

    uint32_t node_count;
    tenon_node *nodes;       /* the graph's, named */
    struct offer *offers;    /* a row of devices for each node */
    uint8_t *chosen;         /* each node's device */
    struct owner **owner_of; /* by storage */
    struct owner *owners;    /* newest first */
    uint32_t owner_count;
    struct lifetime *transients; /* in order of first use */
};

static inline struct offer *offers_for(const struct planner *planner, uint32_t node) {
    return &planner->offers[(size_t)node * planner->context->device_count];
}

static inline const struct device *device_for(const struct planner *planner, uint32_t node) {
    return planner->context->devices[planner->chosen[node]];
}

/* Of a graph's operand; null for an absent one. */
static inline struct owner *owner_for(const struct planner *planner, const tenon_operand *x) {
    return x ? planner->owner_of[tensor_of(x)->storage->index] : NULL;
}

/* homes.c */
tenon_status give_groups_homes(struct planner *planner);
tenon_status give_homes_at_first_use(struct planner *planner);

/* placement.c: fills `chosen`. */
tenon_status place_nodes(struct planner *planner);

/* steps.c: fills the schedule's steps and places, adding the transfers and staging copies. */
tenon_status make_steps(struct planner *planner, struct schedule *schedule);

/* schedule.c: cuts segments, and lays out scratch memory. */
tenon_status analyse_steps(struct planner *planner, struct schedule *schedule);

/* weights.c: moves each buffer to its home, packed if its readers agree. */
tenon_status settle_buffers(struct planner *planner, struct schedule *schedule);

#endif
