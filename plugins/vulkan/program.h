/* The steps of a program, with the barriers that their data needs. */
#ifndef VULKAN_PROGRAM_H
#define VULKAN_PROGRAM_H

#include "device.h"

enum { STEP_SCALARS = 36 };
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
    } operands[MOST_OPERANDS];
    scalar scalars[STEP_SCALARS];
    char node_name[NODE_NAME_BYTES];
} step_parameters;

/* What an op asks for. */
typedef struct work {
    kernel kernel;
    uint64_t workgroups;
    const tenon_operand *operands[MOST_OPERANDS]; /* any may be null */
    scalar scalars[STEP_SCALARS];
    double operations;
    double bytes;          /* 0 for those of all the operands */
    uint32_t written;      /* a bit for each operand that it writes; 0 for the first alone */
    const uint32_t *words; /* more parameters, which take the place of the last operands */
    size_t word_count;
} work;

typedef struct step {
    footprint core;
    kernel kernel;
    uint32_t workgroups;
    bool needs_barrier; /* before it */
    step_parameters parameters;
} step;

void program_add(program *p, const work *wanted);

#endif
