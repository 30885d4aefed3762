/* The groups that need homes, with what their nodes allow and cost on each device. */
#ifndef HOST_HOUSEHOLDS_H
#define HOST_HOUSEHOLDS_H

#include "survey.h"

/* A buffer that needs a home. */
struct tenant {
    tenon_buffer *buffer;
    uint64_t capable;         /* the devices that run all its nodes */
    uint64_t pinned;          /* the devices that the first pinned one of them is pinned to */
    const tenon_node *reader; /* the first; null if it is only written */
    uint32_t first_node;
};

struct household {
    tenon_group *group;
    const struct tenant *tenants;
    size_t count;
    double *costs;                /* each device's time for all the runs of the group's nodes */
    uint32_t counted;             /* the nodes before this one are in `costs` */
    const struct device *partner; /* whose share of a pipeline it is, or null */
};

struct households {
    struct household *each; /* in the order of the groups' creation */
    size_t count;
};

static inline bool is_homeless(const struct owner *owner) {
    return owner && owner->is_used && owner->buffer && !owner->buffer->home;
}

tenon_status find_households(struct survey *survey, struct households *found);
/* The device's time for one run of a node, alone or in its claim. A node that it refuses costs it
 * the slowest other bid. */
double node_cost(const struct survey *survey, const struct surveyed_node *it, uint32_t device);

#endif
