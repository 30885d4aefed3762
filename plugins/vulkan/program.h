/* A program is the steps that run some nodes, with the barriers that their data needs. */
#ifndef VULKAN_PROGRAM_H
#define VULKAN_PROGRAM_H

#include "device.h"

enum { STEP_OPERANDS = 17, STEP_SCALARS = 36, NODE_NAME_BYTES = 64 };
enum { BATCH_STEPS = 256 };

typedef union scalar {
    uint32_t whole;
    float real;
} scalar;

/* As in shaders/common.glsl. */
typedef struct step_parameters {
    struct {
        uint64_t address;
        uint32_t type, unit_rows;
        uint32_t shape[TENON_RANK], strides[TENON_RANK];
    } operands[STEP_OPERANDS];
    scalar scalars[STEP_SCALARS];
    char node_name[NODE_NAME_BYTES];
} step_parameters;

/* What an op asks for. */
typedef struct work {
    kernel kernel;
    uint64_t workgroups;
    const tenon_operand *operands[STEP_OPERANDS]; /* any may be null */
    scalar scalars[STEP_SCALARS];
    double operations;
    double bytes;     /* 0 for those of all the operands */
    uint32_t written; /* a bit for each operand that it writes; 0 for the first alone */
} work;

typedef struct step {
    kernel kernel;
    uint32_t workgroups;
    bool needs_barrier; /* before it */
    double nanoseconds;
    uint32_t written;
    address_range ranges[STEP_OPERANDS];
    step_parameters parameters;
} step;

enum { DISPATCH_NANOSECONDS = 3000 };

typedef struct program {
    vulkan_device *device;
    bool is_estimate; /* it keeps no steps, and its operands need no memory */
    void *workspace;
    const char *node_name; /* of the work that is being added */

    step *steps; /* the owner frees them */
    size_t count, capacity;
    bool lacks_memory;
    const char *refusal; /* why some work that was added cannot run */
    double nanoseconds;
    uint64_t workspace_bytes;
    column_copy columns; /* that the workspace still holds */
} program;

void program_add(program *p, const work *wanted);
/* Places a layout in the workspace, at or after `offset`. Its contents last only until another
 * node's steps. */
tenon_operand program_workspace(program *p, uint64_t offset, tenon_operand x);

/* Its offset alone in an estimate. */
uint64_t address_of(const tenon_operand *x);
address_range range_of(const tenon_operand *x);

#endif
