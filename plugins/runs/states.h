/* A gated_delta of one sequence, with the get_rows that fetches its state from a cache and the copy
 * that puts the new one back. One kernel then reads and writes the cache itself. */
#ifndef RUNS_STATES_H
#define RUNS_STATES_H

#include "runs/runs.h"

typedef struct state_trip {
    node_run run;
    const tenon_node *node;   /* the recurrence */
    const tenon_node *gather; /* may be null */
    tenon_operand kept;       /* a row of f32 that gets the last state too, or all zeros */
} state_trip;

/* Whether it is a get_rows of one state of f32, from a table that is no weight and so never packed.
 */
bool is_gather(const tenon_node *node);
/* Whether `kept` is one of the states in the gather's cache, or is apart from all that it reads. A
 * thread may then replace the values that it has read. */
bool can_replace_state(const tenon_node *gather, const tenon_operand *kept);

state_trip find_state_trip(const tenon_node *const *nodes, uint32_t count);

#endif
