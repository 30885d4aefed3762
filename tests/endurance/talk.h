/* A model's life, from opening its file to generating, in steps that assert nothing: any thread or
 * child may take them. Each has the form of a story's step, and `state` is a talk. */
#ifndef TESTS_ENDURANCE_TALK_H
#define TESTS_ENDURANCE_TALK_H

#include "models/tiny_model.h"

#include <stdbool.h>

enum { TALK_PROMPT = 5, TALK_TOKENS = TALK_PROMPT + 2 };

enum machine { CPU_ALONE, WITH_CARDS, MACHINE_COUNT };

struct talk {
    tenon_context_config config;
    const char *path;
    tenon_context *context;
    tenon_gguf *gguf;
    tenon_model *model;
    tenon_sequence *sequence;
    float logits[TALK_TOKENS * VOCABULARY];
};

/* Each writes a model in the working directory, and sets up the cards. The small one is for tests
 * that repeat thousands of times; the tiny one is quantized, and gives threads enough to share. */
struct talk talk_of_small_model(enum machine machine);
struct talk talk_of_tiny_model(enum machine machine);

tenon_status talk_open_context(void *state, tenon_error *error);
tenon_status talk_open_file(void *state, tenon_error *error);
tenon_status talk_load(void *state, tenon_error *error);
tenon_status talk_start(void *state, tenon_error *error);
/* Feeds what is left of the prompt, in batches, and then the other tokens one by one. */
tenon_status talk_feed(void *state, tenon_error *error);
/* All of those in order. */
tenon_status talk_through(struct talk *talk, tenon_error *error);
void talk_end(void *state);

bool talks_agree(const struct talk *a, const struct talk *b);

#endif
