/* The launches of a program. They come in phases, within which no launch depends on another. */
#ifndef CUDA_PROGRAM_H
#define CUDA_PROGRAM_H

#include "queue.h"

typedef union step_parameters {
    struct {
        step_header step;
        kernel_operand operands[MOST_OPERANDS];
    } any;
    move_parameters move;
    elementwise_parameters elementwise;
    norm_parameters norm;
    softmax_parameters softmax;
    rope_parameters rope;
    hadamard_parameters hadamard;
    cumsum_parameters cumsum;
    sinkhorn_parameters sinkhorn;
    mix_parameters mix;
    sort_parameters sort;
    window_parameters window;
    slide_parameters slide;
    columns_parameters columns;
    route_parameters route;
    product_parameters product;
    projection_parameters projection;
    chain_parameters chain;
    attention_parameters attention;
    merge_parameters merge;
    key_scores_parameters key_scores;
    keep_cells_parameters keep_cells;
    recurrence_parameters recurrence;
} step_parameters;

typedef struct launch_shape {
    CUfunction kernel;
    uint64_t blocks;
    uint32_t threads, shared_bytes;
} launch_shape;

/* What an op asks for. */
typedef struct work {
    launch_shape launch;
    /* In the order of the kernel's parameters. Any may be null. */
    const tenon_operand *operands[MOST_OPERANDS];
    step_parameters parameters; /* but for the header and the operands */
    double operations;          /* in plain f32, or their worth in time */
    double bytes;               /* 0 for those of all the operands */
    uint32_t written;           /* a bit for each operand that it writes; 0 for the first alone */
} work;

typedef struct step {
    footprint core;
    launch_shape launch;
    uint32_t place_in_phase;
    step_parameters parameters;
} step;

void program_add(program *p, const work *wanted);
/* Whether it can be read 16 bytes at a time. */
bool is_wide(const program *p, const tenon_operand *x);

#endif
