/* A program is the steps that run some nodes. The same code answers queries, so its refusals and
 * its workspace must hold wherever the operands come to lie. */
#ifndef GPU_PROGRAM_H
#define GPU_PROGRAM_H

#include "gpu/common.h"
#include "gpu/steps.h"

#include <tenon/node.h>

enum { MEMORY_ALIGNMENT = 256 };

/* What all steps have. Each plugin's own starts with it. */
typedef struct footprint {
    double nanoseconds;
    uint32_t written; /* a bit for each range */
    address_range ranges[MOST_OPERANDS];
} footprint;

typedef struct program {
    struct gpu_device *device;
    struct gpu_queue *queue; /* null for an estimate, which keeps no steps and needs no memory */
    bool assumes_wide; /* an estimate's operands are as wide as they can be, or else none is */
    void *workspace;
    const char *node_name; /* of the work that is being added */

    struct step *steps; /* the owner frees them */
    size_t count, capacity;
    bool lacks_memory;
    const char *refusal; /* why some work that was added cannot run */
    double nanoseconds;
    double nanoseconds_to_poll; /* while it is launched in pieces */
    uint64_t workspace_bytes;
    column_copy columns; /* that the workspace still holds */
} program;

typedef struct demand {
    const tenon_operand *const *operands; /* MOST_OPERANDS, of which any may be null */
    uint32_t written;                     /* a bit for each of those; 0 for the first alone */
    double operations;                    /* in plain f32, or their worth in time */
    double bytes;                         /* 0 for those of all the operands */
    uint64_t blocks;
} demand;

/* Counts a step's time. Returns the new last step, of `step_bytes` that are zeros but for its
 * footprint; or null if none is kept. */
struct step *program_append(program *p, demand wanted, size_t step_bytes);
void program_name_step(const program *p, char name[NODE_NAME_BYTES]);
/* Whether one of them must wait for the other. */
bool steps_conflict(const footprint *a, const footprint *b);

/* Places a layout in the workspace at or after `offset`. Its contents last only until another
 * node's steps. */
tenon_operand program_workspace_at(program *p, uint64_t offset, tenon_operand x);
/* The same at `*end`, which it moves past the layout. */
tenon_operand program_workspace(program *p, uint64_t *end, tenon_operand x);

address_range range_of(const tenon_operand *x);

/* Adds the first node, and perhaps some more with it. Returns how many it took. */
uint32_t add_nodes(program *p, const tenon_node *const *nodes, uint32_t count);

#endif
