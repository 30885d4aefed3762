#include "segment.h"

#include "fusion.h"

#include <stdlib.h>

typedef struct step {
    const tenon_node *node; /* or the group's first matmul */
    uint32_t node_count;
    bool is_group;
    cpu_matmul_group group;
} step;

typedef struct program {
    uint32_t count;
    step steps[];
} program;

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
        uint32_t fused = full.claim_lengths ? full.claim_lengths[i] : 0;
        fused =
            fused > 1 && cpu_fuse(&cpu->kernels, segment->nodes + i, fused, &s->group) ? fused : 0;
        s->is_group = fused > 0;
        s->node = fused ? s->group.products[0].matmul : segment->nodes[i];
        if (fused) {
            cpu_matmul_reserve(cpu, &s->group, bid);
        }
        s->node_count = fused ? fused : 1;
        i += s->node_count;
    }
    *prepared = p;
    return TENON_OK;
}

static tenon_status run(void *device, void *prepared, const tenon_launch *launch,
                        tenon_error *error) {
    const program *p = prepared;
    for (const step *s = p->steps; s < p->steps + p->count; s++) {
        if (s > p->steps && launch->should_abort && launch->should_abort(launch->abort_user)) {
            return TENON_FAIL(error, TENON_CANCELLED, "the run was cancelled");
        }
        tenon_status status = s->is_group
                                  ? cpu_report(cpu_matmul_run(device, &s->group, launch), error)
                                  : cpu_run(device, s->node, launch, error);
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
