/* A gated_delta of one sequence, with the get_rows that fetches its state from a cache and the copy
 * that puts the new one back. One kernel then reads and writes the cache itself. */
#ifndef GPU_STATES_H
#define GPU_STATES_H

#include "gpu/runs.h"

typedef struct state_trip {
    node_run run;
    const tenon_node *node;   /* the recurrence */
    const tenon_node *gather; /* may be null */
    tenon_operand kept;       /* a row of f32 that gets the last state too, or all zeros */
} state_trip;

state_trip find_state_trip(const tenon_node *const *nodes, uint32_t count);

#endif
