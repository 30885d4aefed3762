#include "segment.h"

#include "delta_rule.h"
#include "fusion.h"

#include <stdlib.h>

typedef struct step {
    const tenon_node *node; /* or the group's first matmul, or the trip's recurrence */
    uint32_t node_count;
    enum { ONE_NODE, MATMUL_GROUP, STATE_TRIP } kind;
    union {
        cpu_matmul_group group;
        state_trip trip;
    };
} step;

typedef struct program {
    uint32_t count;
    step steps[];
} program;

/* The step of all the `claimed` nodes, or else of the first. */
static step step_at(const cpu_device *cpu, const tenon_node *const *nodes, uint32_t claimed,
                    tenon_bid *bid) {
    cpu_matmul_group group;
    if (claimed > 1 && cpu_fuse(&cpu->kernels, nodes, claimed, &group)) {
        cpu_matmul_reserve(cpu, &group, bid);
        return (step){group.products[0].matmul, claimed, MATMUL_GROUP, .group = group};
    }
    if (claimed > 1) {
        state_trip trip = find_state_trip(nodes, claimed);
        if (trip.run.taken == claimed) {
            return (step){trip.node, claimed, STATE_TRIP, .trip = trip};
        }
    }
    return (step){nodes[0], 1, .kind = ONE_NODE};
}

static tenon_status prepare(void *device, const tenon_segment *segment, tenon_bid *bid,
                            void **prepared, tenon_error *error) {
    const cpu_device *cpu = device;
    program *p = malloc(sizeof *p + segment->node_count * sizeof(step));
    if (!p) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    p->count = 0;
    tenon_segment full;
    tenon_read_sized(&full, sizeof full, segment);
    for (uint32_t i = 0; i < segment->node_count;) {
        step *s = &p->steps[p->count++];
        *s = step_at(cpu, segment->nodes + i, full.claim_lengths ? full.claim_lengths[i] : 0, bid);
        i += s->node_count;
    }
    *prepared = p;
    return TENON_OK;
}

static tenon_status run_step(void *device, const step *s, const tenon_launch *launch,
                             tenon_error *error) {
    if (s->kind == ONE_NODE) {
        return cpu_run(device, s->node, launch, error);
    }
    return cpu_report(s->kind == MATMUL_GROUP ? cpu_matmul_run(device, &s->group, launch)
                                              : cpu_state_trip_run(device, &s->trip, launch),
                      error);
}

static tenon_status run(void *device, void *prepared, const tenon_launch *launch,
                        tenon_error *error) {
    const program *p = prepared;
    for (const step *s = p->steps; s < p->steps + p->count; s++) {
        if (s > p->steps && launch->should_abort && launch->should_abort(launch->abort_user)) {
            return TENON_FAIL(error, TENON_CANCELLED, "the run was cancelled");
        }
        tenon_status status = run_step(device, s, launch, error);
        if (status != TENON_OK) {
            return TENON_FAIL(error, status, "%s: %s", s->node->name, error->message);
        }
        if (launch->submitted) {
            launch->submitted(launch->submitted_user, s->node_count);
        }
    }
    return TENON_OK;
}

static void release(void *device, void *prepared) {
    (void)device;
    free(prepared);
}

const tenon_segment_table cpu_segment_table = {sizeof(tenon_segment_table), prepare, run, release};
