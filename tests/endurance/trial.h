/* One program on one random machine, through the public API from its context's creation on. */
#ifndef TESTS_ENDURANCE_TRIAL_H
#define TESTS_ENDURANCE_TRIAL_H

#include "program.h"
#include "story.h"

struct trial {
    uint64_t seed;
    struct program *program;
    tenon_context_config config;
    char pins[128];

    tenon_context *context;
    tenon_group *groups[GROUP_COUNT];
    tenon_buffer *buffers[MOST_ROOTS]; /* by store */
    tenon_tensor *tensors[MOST_ROOTS]; /* by root */
    tenon_stream *stream;
    tenon_graph *graph;
    tenon_plan *plan;
};

/* Makes the program and sets up the cards. */
void trial_prepare(struct trial *trial, uint64_t seed, uint32_t node_count);
/* It may be told any number of times; then destroy the program. */
struct story trial_story(struct trial *trial);

#endif
