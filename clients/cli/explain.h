/* The three forms in which tenon explain shows a plan. */
#ifndef TENON_CLI_EXPLAIN_H
#define TENON_CLI_EXPLAIN_H

#include "cli.h"

typedef struct explained_plan {
    const tenon_context *context;
    const tenon_plan *plan;
    const char *name; /* "prompt" or "decode" */
    uint32_t token_count;
} explained_plan;

tenon_status explain_as_text(const explained_plan *p, tenon_error *error);
/* Null without memory. */
json_t *explain_as_json(const explained_plan *p);
/* One cluster of a digraph. */
void explain_as_dot(const explained_plan *p);

/* False past the last step. */
static inline bool explained_step(const explained_plan *p, uint32_t index,
                                  tenon_step_report *step) {
    *step = TENON_INIT(tenon_step_report);
    return tenon_plan_step(p->plan, index, step) == TENON_OK;
}

static inline const char *explained_device(const explained_plan *p, uint32_t index) {
    tenon_device_report device = TENON_INIT(tenon_device_report);
    tenon_context_device(p->context, index, &device);
    return device.name;
}

#endif
